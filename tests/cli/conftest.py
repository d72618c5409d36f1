import os
import shutil

import pytest

pytest.register_assert_rewrite("support", "twin")

KEPT_CACHE = os.environ.get("CUBUILD_TEST_CACHE")


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """CUBUILD_TEST_CACHE names one that outlasts the run."""
    return KEPT_CACHE or tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def isolated_user(monkeypatch, tmp_path_factory, shared_cache):
    """Keeps tests from the user's files and from the make that runs them. One cache serves all, to save compiles."""
    for name in list(os.environ):
        if name.startswith(("CUBUILD_", "NVCC_", "MAKE")) or name in ("CI", "MFLAGS", "CUDAARCHS", "CUDAHOSTCXX"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("CUBUILD_CACHE_DIR", str(shared_cache))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(home))
    monkeypatch.setenv("G_SLICE", "always-malloc")
    # Most tests compile a file once, and so would gain nothing from a parked compiler.
    monkeypatch.setenv("CUBUILD_PARK", "0")
    yield
    # A parked compiler ends when its folder goes.
    for folder in home.glob("cubuild-*/parked-*"):
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def parking(isolated_user, monkeypatch):
    """Compiles park and resume. No work goes on after a build, which would make the next one depend on timing."""
    monkeypatch.delenv("CUBUILD_PARK")
    monkeypatch.setenv("CUBUILD_BACKGROUND", "0")


@pytest.fixture
def cold_cache(monkeypatch, tmp_path_factory):
    """For tests that count stages or damage the cache."""
    folder = tmp_path_factory.mktemp("cold")
    monkeypatch.setenv("CUBUILD_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def project(tmp_path):
    """An empty folder named app. Its .git ends the search for headers in ancestors."""
    (tmp_path / "app" / ".git").mkdir(parents=True)
    return tmp_path / "app"


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, broken, skipped = (
            len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + broken} failed" + (f", {skipped} skipped" if skipped else ""))
