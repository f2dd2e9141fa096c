"""Recognises the error by which a guard refuses a write."""

import sqlite3

from django.http import HttpRequest, HttpResponse, HttpResponseGone
from django.utils.deprecation import MiddlewareMixin

_SQLSTATE = "23S01"
_MYSQL_ERROR_NUMBER = 30001


def is_guard_error(error: BaseException) -> bool:
    """Whether a write failed because it would revive or refer to something that is deleted."""
    cause = error.__cause__ or error
    if isinstance(cause, sqlite3.IntegrityError):
        return str(cause).startswith("sexton: ")
    codes = (getattr(cause, "sqlstate", None), getattr(cause, "pgcode", None))
    return _SQLSTATE in codes or cause.args[:1] == (_MYSQL_ERROR_NUMBER,)


class GuardMiddleware(MiddlewareMixin):
    """Answers 410 Gone, in place of a server error, when a guard refuses a view's write."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return HttpResponseGone() if is_guard_error(exception) else None
