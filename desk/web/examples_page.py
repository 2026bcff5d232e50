"""What has been learned: listing it, removing it, and calling a hold needless."""

from flask import Blueprint

pages = Blueprint("examples", __name__)
