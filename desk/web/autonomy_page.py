"""What has earned the right to be sent unseen, and withdrawing it."""

from flask import Blueprint

pages = Blueprint("autonomy", __name__)
