/* Telling a file that was linked for the emulator from one for a real GPU. */
#pragma once

/* Every emulated program and shared library loads this. */
#define EMULATOR_LIBRARY "libcubuild-emulator.so"

typedef enum { RUNS_ON_HOST_ALONE, RUNS_ON_GPU, RUNS_ON_EMULATOR } RunsOn;

/* Whatever is no program or shared library runs on the host alone. */
RunsOn file_runs_on(const char *path);
