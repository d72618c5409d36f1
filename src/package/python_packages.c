#include "package/python_packages.h"

#include "base/error.h"
#include "base/strlist.h"
#include "os/file.h"
#include "os/observe.h"
#include "os/wildcard.h"
#include "package/search.h"
#include "package/torch.h"
#include "toolchain/distribution.h"

bool package_is_of_python(const char *name)
{
    return g_strv_contains((const char *[]){"python", "torch", "pybind11", "nanobind", "numpy", NULL}, name);
}

const char *python_package_with_header(const char *name)
{
    static const char *const owners[][2] = {
        {"Python.h", "python"},     {"torch/*", "torch"},       {"ATen/*", "torch"},  {"c10/*", "torch"},
        {"pybind11/*", "pybind11"}, {"nanobind/*", "nanobind"}, {"numpy/*", "numpy"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(owners); i++)
        if (wildcard_matches(owners[i][0], name))
            return owners[i][1];
    return NULL;
}

static Package *interpreter_headers(const Python *python, GError **error)
{
    const char *version = intern(version_text(python->version).text);
    if (!python->include_dir) {
        g_autofree char *command = distribution_command(
            "install", intern_printf(distribution_is("debian") ? "python%s-dev" : "python%s-devel", version));
        return fail_null(error, "%s has no Python.h, which an extension needs\n  install its development package%s%s",
                         python->program, command ? ": " : "", command ?: "");
    }
    Package *package = package_new("python");
    package->origin = intern_printf("Python %s, %s: %s", version, python->program, python->reason);
    strlist_add(package->system_include_dirs, python->include_dir);
    return package;
}

static void add_matches(GPtrArray *list, const char *folder, const char *pattern)
{
    g_ptr_array_extend_and_steal(list, wildcard_expand(folder, pattern, WILDCARD_DEFAULT));
}

/* nanobind's run time comes as source, to be compiled into each extension with the options that it lists there. */
static void add_nanobind(Package *package, const Python *python, const char *folder)
{
    add_matches(package->system_include_dirs, folder, "ext/robin_map/include");
    add_matches(package->sources, folder, "src/nb_combined.cpp");
    strlist_add(package->host_flags, "-fno-strict-aliasing");
    package->std = "c++17";
    if (python->is_free_threaded)
        strlist_add(package->defines, "NB_FREE_THREADED");
}

static Package *from_environment(const Python *python, const char *name, const Toolkit *toolkit, GError **error)
{
    if (g_str_equal(name, "python"))
        return interpreter_headers(python, error);
    const char *folder = python_module_folder(python, name);
    if (!folder)
        return fail_null(error, "%s is not installed for %s\n  that interpreter was taken since %s\n  install: %s",
                         name, python->program, python->reason, python_install_command(python, name));
    if (g_str_equal(name, "torch")) {
        Torch torch;
        return torch_read(python, &torch, error) ? torch_package(&torch, toolkit) : NULL;
    }
    g_autoptr(Package) package = package_new(name);
    package->origin = folder;
    /* NumPy 2 renamed its core to _core. */
    add_matches(package->system_include_dirs, folder, g_str_equal(name, "numpy") ? "*core/include" : "include");
    if (!package->system_include_dirs->len)
        return fail_null(error, "%s in %s has no headers\n  install it again: %s --force-reinstall", name, folder,
                         python_install_command(python, name));
    if (g_str_equal(name, "nanobind"))
        add_nanobind(package, python, folder);
    return g_steal_pointer(&package);
}

Package *package_from_python(const char *name, const char *interpreter, const char *root, const Toolkit *toolkit,
                             GError **error)
{
    g_autoptr(GError) problem = NULL;
    const Python *python = python_find(interpreter, root, &problem);
    Package *package = python ? from_environment(python, name, toolkit, &problem) : NULL;
    /* A distribution's pybind11 or a libtorch will do, but no headers of another interpreter or environment. */
    bool is_absent = !python || !python_module_folder(python, name);
    if (!package && is_absent && (g_str_equal(name, "pybind11") || g_str_equal(name, "torch")))
        package = package_find_without_wheels(name, root, toolkit);
    if (!package)
        g_propagate_error(error, g_steal_pointer(&problem));
    return package;
}
