"""The OpenAPI document. SpecTree writes it from the routes and their models, and serves nothing itself."""

from importlib.metadata import version
from typing import Any

from flask import Flask
from spectree import Response, SecurityScheme, SpecTree
from spectree.models import SecureType, SecuritySchemeData

from desk.api.answers import Problem
from desk.api.operations import Operation

_PROBLEMS = {
    400: "The query or the body has the wrong form.",
    401: "The token is missing, unknown or revoked.",
    404: "There is no such thing.",
    422: "A value cannot be used.",
    503: "Redis, or another service that is needed, is down.",
}
_PROBLEMS_OF_WRITES = {
    403: "The token is read-only.",
    409: "The case has changed, or this does not apply to it as it stands.",
    413: "The body is too large.",
    415: "The body is not JSON.",
}


def openapi_document(operations: list[Operation]) -> dict[str, Any]:
    bearer = SecurityScheme(name="token", data=SecuritySchemeData(type=SecureType.HTTP, scheme="bearer"))
    tree = SpecTree(
        "flask",
        title="support-triage",
        version=version("support-triage"),
        annotations=False,
        security_schemes=[bearer],
        security={"token": []},
        validation_error_status=400,
        naming_strategy=lambda model: model.__name__,
        nested_naming_strategy=lambda _, child: child,
    )
    outline = Flask(__name__, static_folder=None)
    for operation in operations:
        problems = _PROBLEMS | (_PROBLEMS_OF_WRITES if operation.method == "POST" else {})
        answers = {f"HTTP_{status}": (Problem, meaning) for status, meaning in sorted(problems.items())}
        describe = tree.validate(
            query=operation.model_of("query"),
            json=operation.model_of("body"),
            resp=Response(HTTP_200=operation.answer, **answers),
            operation_id=operation.view.__name__,
        )
        outline.add_url_rule(operation.path, view_func=describe(operation.view), methods=[operation.method])
    with outline.app_context():
        document: dict[str, Any] = tree.spec
    return document
