/* Written by cubuild. Importing this empty module loads the library, whose static initialisers register its operators. */
#include <Python.h>

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "@NAME@", NULL, 0, NULL, NULL, NULL, NULL, NULL};

PyMODINIT_FUNC PyInit_@NAME@(void)
{
    return PyModuleDef_Init(&definition);
}
