"""The emulated device: what it says of faults and deadlocks, how threads take turns, and the memory that it uses."""

import re
import shutil
import signal

import pytest
from emulation_support import copy_case, emulate
from support import CASES, run, write

THREAD_FORM = {"CUBUILD_EMULATE_SCALAR": "1"}
FORMS = [pytest.param({}, id="default"), pytest.param(THREAD_FORM, id="threads", marks=pytest.mark.slow)]


def build(project, *argv, **options):
    emulate(project, *argv, command="build", **options)
    return project / "target/release-emulated/app"


@pytest.mark.parametrize("form", FORMS)
def test_a_fault_names_its_line_and_its_memory(project, form):
    expected = copy_case("faults", project)
    program = build(project, env=form)
    assert run(program).stdout == expected
    lines = (project / "main.cu").read_text().splitlines()

    def at(comment):
        return f"at main.cu:{next(i for i, line in enumerate(lines, 1) if line.endswith('// ' + comment))}"

    def says(fault, *parts, status=0):
        report = run(program, fault, cwd=project, status=status).stderr
        assert re.search(".*".join(map(re.escape, parts)), report, re.DOTALL), report

    allocation = f"bytes from cudaMalloc {at('the allocation')}"
    says(
        "null", "illegal address 0xc, which is a null pointer", f"in store(int*, long) {at('the store')}, block (0,0,0)"
    )
    says("host", "in the host's memory", at("the store"))
    says("far-past", f"bytes past the end of the 400 {allocation}")
    says("no-shared-size", "illegal address", "in shared memory", at("the staging"))
    says("freed", f"at offset 20 of the 67108864 {allocation}, after they were freed")
    says("misaligned", "misaligned address", at("the vector"))
    says("trap", "trapped", at("the trap"))
    says("assert", *(f"thread: [{i},0,0] Assertion `threadIdx.x < limit` failed." for i in (2, 3)))
    says("overflow", "stack overflow", "cudaLimitStackSize")
    says("surface-outside", "(16,0,0) is outside a surface of 16 bytes by 4")
    says("neighbours", "counted 20000000")
    says("own-handler", "illegal address", at("the store"))
    says("mask", "lane 16 is not in its own mask 0x0000ffff", at("the shuffle"), status=1)
    says(
        "deadlock",
        "deadlock in miss_barrier(), block (0,0,0)",
        "thread (0,0,0) and 4 more: waiting for the lanes 0xffffffff of the warp, " + at("the warp's wait"),
        "thread (5,0,0) and 58 more: waiting for the whole block at barrier 0, " + at("the block's wait"),
        status=1,
    )
    says(
        "host-read",
        "host code used",
        at("the host's read"),
        f"offset 8 of the 400 {allocation}",
        status=-signal.SIGSEGV,
    )


@pytest.mark.slow
def test_under_a_check_the_hosts_use_of_a_device_pointer_is_an_error_like_any_other(project):
    write(project, {"main.cu": "int main() { int *cell; cudaMalloc(&cell, 4); return *cell; }\n"})
    report = emulate(project, "--sanitize", status=1).stderr
    assert re.search("host code used the device pointer .* at main.cu:1.*memcheck found 1 error", report, re.DOTALL)


@pytest.mark.slow
def test_a_program_at_a_fixed_address_can_register_memory(project):
    copy_case("faults", project)
    (project / "cubuild.toml").write_text('link-flags = ["-no-pie"]\n')
    assert run(build(project), "registered").stdout.count("host has 1 7") == 3


@pytest.mark.slow
def test_threads_keep_in_step_and_make_progress_on_any_number_of_workers(project):
    expected = copy_case("convergence", project)
    program = build(project, env=THREAD_FORM)
    for workers in ("1", "5"):
        assert run(program, env={"CUBUILD_EMULATE_WORKERS": workers}).stdout == expected
    assert "a number from 1 to" in run(program, env={"CUBUILD_EMULATE_WORKERS": "many"}, status=1).stderr


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_memory_does_not_grow_with_the_work(project, form):
    shutil.copytree(CASES / "emulated/bounded-memory", project, dirs_exist_ok=True)
    lines = run(build(project, env=form), env={"CUBUILD_EMULATE_WORKERS": "2"}).stdout.splitlines()
    assert [line.split(": ")[1] for line in lines] == ["bounded"] * 4, lines
