"""Puts the API beside the page. It is an application of its own, so neither's guard or error pages reach the other."""

from collections.abc import Callable, Iterable
from functools import cache
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask

from cases.storage.store import CaseStore
from worker.setup.settings import Settings


def mount_api(page: Flask, store: CaseStore, current_settings: Callable[[], Settings]) -> None:
    serve_page = page.wsgi_app

    def settings() -> Settings:
        with page.app_context():
            return current_settings()

    @cache
    def api() -> Flask:
        from desk.api.app import create_api  # at the first call, so that the page starts no slower

        return create_api(store, settings)

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        ours = f"{environ.get('PATH_INFO', '')}/".startswith("/api/")
        return (api() if ours else serve_page)(environ, start_response)

    page.wsgi_app = serve  # type: ignore[method-assign]
