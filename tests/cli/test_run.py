"""`cubuild run`: the program must not be able to tell that it was not started directly."""

import fcntl
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import termios
import time

import pytest
from emulation_support import WITHOUT_GPU, need_tool
from support import CUBUILD, conda_prefix, cubuild, has_gpu, need, write

# Becomes a shell, so that one build serves every test of the surroundings.
SHELL = 'int execv(const char *, char **);\nint main(int count, char **words) { return execv("/bin/sh", words); }\n'
KERNEL = """
#include <cstdio>
__global__ void poke(int *cells, int index)
{
    cells[index] = 7;
}
int main(int count, char **)
{
    int *cells;
    cudaMalloc(&cells, 64 * sizeof(int));
    poke<<<1, 1>>>(cells, count > 1 ? 64 : 63);
    std::printf("%s\\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
"""
needs_gpu = pytest.mark.skipif(not has_gpu(), reason="needs a GPU")


def allow_interrupts():
    """A shell starts background jobs, these tests perhaps, with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def shell(project):
    write(project, {"main.c": SHELL})
    cubuild("build", cwd=project)
    return lambda script, *options: [str(CUBUILD), "run", "-C", str(project), *options, "--", "-c", script]


def start(argv):
    process = subprocess.Popen(
        argv, stdout=subprocess.PIPE, stdin=subprocess.PIPE, text=True, preexec_fn=allow_interrupts
    )
    assert process.stdout.readline() == "ready\n"
    return process


class Terminal:
    def __init__(self, argv):
        self.fd, theirs = pty.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", 31, 97, 0, 0))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *argv], stdin=theirs, stdout=theirs, stderr=theirs, preexec_fn=allow_interrupts
        )
        os.close(theirs)
        self.seen = b""

    def expect(self, text):
        while text not in self.seen:
            self.seen += os.read(self.fd, 4096)


def test_arguments_folder_stdin_and_status_are_kept(shell, tmp_path):
    argv = [*shell('pwd; cat; printf "[%s]" "$@"; exit 3'), "sh", "a b", "", "--help", "$x"]
    result = cubuild(*argv[1:], cwd=tmp_path, input="in\0put\n", status=3)
    assert result.stdout == f"{tmp_path}\nin\0put\n[a b][][--help][$x]"


def test_the_order_of_stdout_and_stderr_is_kept(shell):
    script = "for i in $(seq 300); do echo $i; echo $i >&2; done"
    said = subprocess.run(shell(script), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    assert said.endswith("".join(f"{i}\n{i}\n" for i in range(1, 301)))


def test_a_file_as_stdout_stays_a_file(shell, tmp_path):
    with open(tmp_path / "out", "w") as out:
        subprocess.run(shell("test -f /dev/stdout && head -c 3000000 /dev/zero"), stdout=out, check=True)
    assert (tmp_path / "out").stat().st_size == 3000000


def test_a_signal_reaches_the_program(shell):
    process = start(shell("trap 'exit 9' TERM; echo ready; read line"))
    process.terminate()
    assert process.wait(60) == 9


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_both(shell, number):
    process = start(shell("echo ready; echo $$; exec sleep 600"))
    program = int(process.stdout.readline())
    process.send_signal(number)
    assert process.wait(60) == -number
    deadline = time.monotonic() + 30
    while subprocess.run(["grep", "-qs", "^State:.[RS]", f"/proc/{program}/status"]).returncode == 0:
        assert time.monotonic() < deadline


def test_a_crash_is_named_and_passed_on(shell):
    result = cubuild(*shell("ulimit -c 0; kill -SEGV $$")[1:], status=-signal.SIGSEGV)
    assert "Segmentation fault" in result.stderr and "--gdb" in result.stderr


def test_a_reader_that_leaves_ends_the_program(shell):
    process = start(shell("exec yes ready"))
    process.stdout.close()
    assert process.wait(60) == -signal.SIGPIPE


def test_an_ignored_signal_stays_ignored(shell):
    result = subprocess.run(["nohup", *shell("kill -HUP $$; echo alive")], capture_output=True, text=True)
    assert result.stdout == "alive\n"


def test_what_the_program_leaves_running_can_still_print(shell):
    process = start(shell("exec 3<&0; (read line <&3; echo late $line) & echo ready"))
    assert process.wait(60) == 0
    assert process.communicate("news\n")[0] == "late news\n"


def test_the_program_has_the_terminal(shell):
    script = """
        test -t 0 -a -t 1 -a -t 2 && stty size <&1
        read line; echo "got $line"
        stty -echo <&1; trap 'echo interrupted; exit 5' INT; echo waiting; read line
    """
    terminal = Terminal(shell(script))
    terminal.expect(b"31 97\r\n")
    os.write(terminal.fd, b"typed\n")
    terminal.expect(b"got typed\r\nwaiting\r\n")
    assert not termios.tcgetattr(terminal.fd)[3] & termios.ECHO
    os.write(terminal.fd, b"\x03")
    terminal.expect(b"interrupted\r\n")
    assert terminal.process.wait(60) == 5


@pytest.mark.parametrize("stream", [1, 2])
def test_a_failure_is_explained(shell, stream):
    script = f"echo 'CUDA error: no kernel image is available for execution on the device' >&{stream}; exit "
    assert "cubuild inspect" in cubuild(*shell(script + "4")[1:], status=4).stderr
    assert "cubuild inspect" not in cubuild(*shell(script + "0")[1:]).stderr
    assert "cubuild inspect" not in cubuild(*shell(script + "4", "--no-explain")[1:], status=4).stderr


def test_a_wrapper(shell):
    assert cubuild(*shell('echo "$WORD"', "--wrapper", "env 'WORD=a $b'")[1:]).stdout == "a $b\n"
    assert "no-such-tool" in cubuild(*shell("true", "--wrapper", "no-such-tool")[1:], status=1).stderr


@pytest.mark.parametrize(
    ("option", "tool", "profile", "words"),
    [
        ("--sanitize=racecheck", "compute-sanitizer", "profile", "--tool racecheck --error-exitcode 1 -x"),
        ("--gdb", "cuda-gdb", "debug", "-q -x --args"),
        ("--ncu", "ncu", "profile", "-x"),
        ("--nsys", "nsys", "profile", "profile --stats=true --force-overwrite=true -o {} -x"),
    ],
)
def test_each_tool_gets_its_profile(project, tmp_path, option, tool, profile, words):
    """With a stand-in for the tool, which shows its arguments. The tests with gpu in their names use the real ones."""
    if shutil.which(tool):
        pytest.skip(f"the real {tool} would be preferred")
    write(project, {"main.c": SHELL})
    (write(tmp_path, {f"bin/{tool}": '#!/bin/sh\necho "$@"'}) / "bin" / tool).chmod(0o755)
    assert "install" in cubuild("run", option, cwd=project, status=1).stderr
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    program = project / "target" / profile / "app"
    said = cubuild("run", option, "--tool-args=-x", "--", "arg", cwd=project, env=env).stdout
    assert said == f"{words.format(program)} {program} arg\n"


@pytest.mark.parametrize(
    ("argv", "advice"),
    [
        (["app", "800"], "cubuild run app -- 800"),
        (["--gdb", "--ncu"], "cannot be used together"),
        (["--sanitize=address"], "memcheck"),
        (["--tool-args", "-x"], "needs --sanitize"),
        (["--wrapper", "'open"], "quotes closed"),
        (["--json"], "cubuild build --json"),
    ],
)
def test_wrong_usage(project, argv, advice):
    assert advice in cubuild("run", *argv, cwd=project, status=2).stderr


def test_a_failed_build_does_not_run_the_old_program(project):
    write(project, {"main.c": 'int puts(const char *);\nint main() { puts("old"); }'})
    assert cubuild("run", cwd=project).stdout == "old\n"
    write(project, {"main.c": "int main() { broken }"})
    assert cubuild("run", cwd=project, status=1).stdout == ""


def test_of_several_programs_one_must_be_named(project):
    write(project, {"one.c": "int main() { return 11; }", "two.c": "int main() { return 22; }"})
    assert "  one, two\n" in cubuild("run", cwd=project, status=2).stderr
    cubuild("run", "two", cwd=project, status=22)
    cubuild("run", "one.c", cwd=project, status=11)


def test_a_program_with_modules_starts_beside_them(project):
    source = """
        int access(const char *, int), nvrtcVersion(int *, int *);
        int main(int count, char **words) { nvrtcVersion(&count, &count); return access(words[1], 0) != 0; }
    """
    manifest = '[[module]]\nsource = "k.cu"\nformat = "ptx"'
    write(project, {"main.c": source, "k.cu": 'extern "C" __global__ void k() {}', "cubuild.toml": manifest})
    assert "running in" in cubuild("run", "--", "k.ptx", cwd=project).stderr


@pytest.mark.slow
def test_the_real_debugger_stops_at_a_line(project):
    prefix = conda_prefix("cuda-gdb-13.1", "cuda-version=13.1", "cuda-gdb")
    write(project, {"main.c": "int main(int count, char **words)\n{\n    return count;\n}\n"})
    env = {"PATH": f"{os.environ['PATH']}:{prefix}/bin"}
    session = "break main.c:3\nrun\nprint words[1]\n"
    assert '"a b"' in cubuild("run", "--gdb", "--", "a b", cwd=project, env=env, input=session).stdout


@pytest.mark.slow
def test_gpu_sanitizer_names_the_line(project):
    need_tool("compute-sanitizer")
    write(project, {"main.cu": KERNEL})
    assert "no error" in cubuild("run", *WITHOUT_GPU, "--sanitize", cwd=project).stdout
    result = cubuild("run", *WITHOUT_GPU, "--sanitize", "--", "overrun", cwd=project, status=1)
    said = result.stdout + result.stderr
    assert "write" in said and "main.cu:5" in said


def test_gpu_debugger_stops_in_a_kernel(project):
    need_tool("cuda-gdb")
    write(project, {"main.cu": KERNEL})
    # The emulator shows a thread's index, but not its variables.
    place, value = ("main.cu:5", "threadIdx.x + 63") if WITHOUT_GPU else ("poke", "index")
    commands = f"break {place}\nrun\nprint {value}\ncontinue\n"
    said = cubuild("run", *WITHOUT_GPU, "--gdb", cwd=project, input=commands).stdout
    assert re.search(r"\$1 = 63", said) and "main.cu:5" in said


@needs_gpu
def test_gpu_kernel_profile(project):
    need("ncu")
    write(project, {"main.cu": KERNEL})
    said = cubuild("run", "--ncu", cwd=project, status=None).stdout
    if "ERR_NVGPUCTRPERM" in said:
        pytest.skip("this user may not read the GPU's counters")
    assert "poke" in said and "Duration" in said


@needs_gpu
def test_gpu_timeline(project):
    need("nsys")
    write(project, {"main.cu": KERNEL})
    assert "poke" in cubuild("run", "--nsys", cwd=project).stdout
    assert (project / "target/profile/app.nsys-rep").exists()
