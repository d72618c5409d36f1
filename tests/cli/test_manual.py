"""The manual names all that the program takes, and its links lead somewhere."""

import re

import pytest
from support import ROOT, cubuild, write

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])
FLAG = r"(?<![\w-])--?[a-zA-Z][\w-]*"
# These look like variables, but are placeholders in the commands of stages.
PLACEHOLDERS = {"CUBUILD_FATBIN_DATA", "CUBUILD_OBJECT", "CUBUILD_PRODUCT", "CUBUILD_SOURCE", "CUBUILD_STAND_IN_"}


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def sections(page):
    """{heading: the text up to the next heading}"""
    parts = re.split(r"^#+ (.*)\n", prose(page), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def anchor(heading):
    """As GitHub makes one."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def flags_in(text):
    return set(re.findall(FLAG, " ".join(quoted(text))))


def test_the_reference_has_every_command_with_its_flags():
    reference = sections(ROOT / "docs" / "commands.md")
    listing = cubuild("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)
    assert "build" in commands
    assert sorted(re.findall(r"^\| \[`(\w+)`\]", reference["Commands"], re.MULTILINE)) == sorted(commands)
    for command in commands:
        text = " ".join(reference[command].split())
        documented = flags_in(text) | {"-h", "--help"}
        for shared in ("Build options", "Tool options"):
            if f"the {shared.lower()}" in text:
                documented |= flags_in(reference[shared])
        options = re.findall(r"^  (-.*?)  ", cubuild("help", command).stdout, re.MULTILINE)
        flags = set(re.findall(FLAG, " ".join(options)))
        assert "--help" in flags
        assert flags <= documented, command


def test_the_reference_has_exactly_the_variables_of_the_program():
    sources = [*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("runtime/**/*.[ch]"), *ROOT.glob("python/**/*.py")]
    in_code = {name for path in sources for name in re.findall(r'"(CUBUILD_[A-Z_]+)["=]', path.read_text())}
    in_reference = set(re.findall(r"CUBUILD_[A-Z_]+", (ROOT / "docs" / "commands.md").read_text()))
    assert in_reference == in_code - PLACEHOLDERS


@pytest.mark.parametrize(
    "file, table",
    [
        ("config/cubuild/config.toml", ""),
        *(
            ("cubuild.toml", table)
            for table in (
                "",
                "[[bin]]",
                "[lib]",
                "[[module]]",
                "[[extension]]",
                "[[test]]",
                "[features.a]",
                "[profile.a]",
            )
        ),
    ],
)
def test_the_reference_has_every_key(project, file, table):
    """The error for a key that is like no other lists all those of its table."""
    write(project, {"main.c": "int main(void) { return 0; }\n", file: f"{table}\nzzzzzzzzzzzzzzzz = 1\n"})
    error = cubuild("build", cwd=project, env={"XDG_CONFIG_HOME": project / "config"}, status=1).stderr
    keys = set(re.search(r"the keys here are: (.*)", error)[1].split(", "))
    assert "defines" in keys
    documented = {word.strip("[]").partition(".")[0] for word in quoted(prose(ROOT / "docs" / "manifest.md"))}
    assert keys <= documented


@pytest.mark.parametrize("table", ["[dependencies.a]", "[[generate]]"])
def test_the_reference_has_every_key_of_dependencies_and_steps(project, table):
    error = cubuild("build", cwd=write(project, {"cubuild.toml": f"{table}\nzzzzzzzzzzzzzzzz = 1\n"}), status=1).stderr
    keys = set(re.search(r"the keys here are: (.*)", error)[1].split(", "))
    assert keys <= set(quoted(prose(ROOT / "docs" / "manifest.md")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\(([^):]+)\)", prose(page)):
        path, _, fragment = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (fragment and fragment not in map(anchor, sections(target))):
            broken.append(link)
    assert not broken


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}
