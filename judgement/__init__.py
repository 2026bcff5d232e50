"""From text to a verdict. Nothing here imports LangGraph or Celery."""
