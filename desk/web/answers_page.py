"""`triage answers`: saved answers."""

from flask import Blueprint

pages = Blueprint("answers", __name__)
