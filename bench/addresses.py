"""The address of a server, which may hold a password."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from rffbench.bench.errors import InputError

_LOGIN = re.compile(r"^(\w[\w+]*://)?(.*)@", re.DOTALL)


@dataclass(frozen=True, repr=False, eq=False)
class Address:
    setting: str  # the option or variable that gave it
    uri: str

    def __repr__(self) -> str:
        without_keywords = re.sub(r"(?is)[?&\s]*\w*password\s*=.*", "", self.uri)
        return _LOGIN.sub(r"\1", without_keywords).partition("?")[0]

    def error(self, problem: str) -> InputError:
        """`problem` may quote a library, and so the address."""
        login = found[2] if (found := _LOGIN.match(self.uri)) else ""
        for password in [login.partition(":")[2], *re.findall("password=([^&]+)", self.uri)]:
            for form in filter(None, (password, unquote(password))):
                problem = re.sub(rf"(?<=[:=]){re.escape(form)}", "***", problem)
        return InputError(f"{self.setting} {self}: {problem}")

    def check_login(self) -> None:
        """A parser would take a part of such a password for the host, and quote it."""
        if (found := _LOGIN.match(self.uri)) and re.search(r"[/@?#\[\]\s]", found[2]):
            raise self.error("write the special characters of its user and password as %XX")
