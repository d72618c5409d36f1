"""Repositories and a git server that the tests of dependencies set up."""

import base64
import contextlib
import http.server
import os
import subprocess
import threading

import pytest
from support import run, write


@pytest.fixture(autouse=True)
def own_git_settings(monkeypatch, tmp_path):
    write(tmp_path, {"gitconfig": "[user]\nname = Test\nemail = test@example.org\n"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def git(folder, *words):
    return run("git", "-C", folder, *words).stdout.strip()


def commit(folder, files, tag=None, submodules=None):
    """Makes the repository if need be, and returns the commit. `submodules` maps a path to a URL and a commit."""
    write(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main")
    for path, (url, _) in (submodules or {}).items():
        for key, value in (("path", path), ("url", url)):
            git(folder, "config", "-f", ".gitmodules", f"submodule.{path}.{key}", value)
    git(folder, "add", "-A")
    for path, (_, pinned) in (submodules or {}).items():
        git(folder, "update-index", "--add", "--cacheinfo", f"160000,{pinned},{path}")
    git(folder, "commit", "-q", "--allow-empty", "-m", "change")
    if tag:
        git(folder, "tag", "-f", "-a", "-m", tag, tag)
    return git(folder, "rev-parse", "HEAD")


def needs(**entries):
    """A [dependencies] table. An entry is a URL, or a URL and the rest of its keys."""
    lines = ["[dependencies]"]
    for name, entry in entries.items():
        url, *rest = entry if isinstance(entry, tuple) else (entry,)
        keys = ", ".join([f'git = "{url}"', *rest])
        lines.append(f"{name} = {{ {keys} }}")
    return "\n".join(lines) + "\n"


class GitHandler(http.server.BaseHTTPRequestHandler):
    def serve(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if server.login and self.headers.get("Authorization") != "Basic " + base64.b64encode(server.login).decode():
            return self.answer(401, [("WWW-Authenticate", 'Basic realm="git"')], b"")
        path, _, query = self.path.partition("?")
        env = {
            **os.environ,
            "GIT_PROJECT_ROOT": str(server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "GIT_PROTOCOL": "" if server.is_old else self.headers.get("Git-Protocol", ""),
        }
        reply = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True, check=False).stdout
        head, _, content = reply.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        if b"PACK" in content:
            server.packs += 1
            content = server.on_pack(content)
        return self.answer(int(headers.pop("Status", "200").split()[0]), headers.items(), content)

    do_GET = do_POST = serve

    def answer(self, status, headers, content):
        with contextlib.suppress(OSError):
            self.send_response(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    """Serves the repositories in its `folder` over HTTP. `on_pack` may hold up or cut short each transfer."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), GitHandler) as served:
        served.folder, served.login, served.is_old, served.packs = tmp_path / "served", None, False, 0
        served.on_pack = lambda content: content
        served.host = f"127.0.0.1:{served.server_port}"
        served.url = f"http://{served.host}"
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()
