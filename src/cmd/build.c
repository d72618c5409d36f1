#include "cmd/common/build.h"

#include "base/strlist.h"
#include "cmd/common/report.h"

static int run_build(int argc, char **argv)
{
    gboolean tests = false, all_targets = false, extensions = false;
    const GOptionEntry own[] = {
        {"tests", 0, 0, G_OPTION_ARG_NONE, &tests, "Build the tests instead"},
        {"all-targets", 0, 0, G_OPTION_ARG_NONE, &all_targets, "Build the tests as well"},
        {"extensions", 0, 0, G_OPTION_ARG_NONE, &extensions, "Build only the Python extensions"},
        {NULL},
    };
    g_auto(CommandLine) line = {0};
    g_autoptr(GError) error = NULL;
    if (!build_parse(&command_build, argc, argv, own, &line, &error))
        return report_error(error);
    /* After --, a name may start with a dash. */
    strlist_extend(line.operands, line.passed_on);

    BuildRequest request = {line.operands, all_targets  ? SELECT_ALL
                                           : tests      ? SELECT_TESTS
                                           : extensions ? SELECT_EXTENSIONS
                                                        : SELECT_DEFAULT};
    g_auto(BuildResult) result = {0};
    build_artifacts(&request, &result);
    if (build_wants_json())
        report_json(g_steal_pointer(&result.json));
    return result.status;
}

const Command command_build = {
    "build",
    "[TARGET|FILE...]",
    "Build the programs, library, modules and extensions of a folder",
    "  cubuild build                            everything here, for this machine's GPUs\n"
    "  cubuild build train.cu --profile debug   one program, for cuda-gdb\n"
    "  cubuild build main.cu --with tiled.cu    choose between two files that define the same\n"
    "  cubuild build --arch 80,90+ptx -DTILE=32\n",
    run_build,
};
