/* Takes a call of a stand-in library to Python: the host's interpreter, or else one of our own.

   The build defines its texts, in building.py. Python is reached only through dlsym and
   its stable ABI, so that one library serves every version. */
#include "bridge.h"

#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BAD_SETUP 2
#define UNKNOWN_ERROR 999
#define FILE_INPUT 257

#define PYTHON_FUNCTIONS(F)                                                                        \
    F(int, Py_IsInitialized, void)                                                                 \
    F(void, Py_InitializeEx, int)                                                                  \
    F(void, Py_SetPythonHome, void *)                                                              \
    F(void *, Py_DecodeLocale, const char *, void *)                                               \
    F(void *, Py_CompileString, const char *, const char *, int)                                   \
    F(void, Py_DecRef, void *)                                                                     \
    F(void *, PyEval_SaveThread, void)                                                             \
    F(void *, PyEval_EvalCode, void *, void *, void *)                                             \
    F(void *, PyEval_GetBuiltins, void)                                                            \
    F(int, PyGILState_Ensure, void)                                                                \
    F(void, PyGILState_Release, int)                                                               \
    F(int, PyGILState_Check, void)                                                                 \
    F(void, PyOS_BeforeFork, void)                                                                 \
    F(void, PyOS_AfterFork_Parent, void)                                                           \
    F(void, PyOS_AfterFork_Child, void)                                                            \
    F(void *, PyImport_ImportModule, const char *)                                                 \
    F(void *, PyDict_New, void)                                                                    \
    F(int, PyDict_SetItemString, void *, const char *, void *)                                     \
    F(void *, PyDict_GetItemString, void *, const char *)                                          \
    F(void *, PyUnicode_FromString, const char *)                                                  \
    F(void *, PyBytes_FromStringAndSize, const void *, intptr_t)                                   \
    F(void *, PyObject_CallFunctionObjArgs, void *, ...)                                           \
    F(word, PyLong_AsUnsignedLongLongMask, void *)                                                 \
    F(void, PyErr_Fetch, void **, void **, void **)                                                \
    F(void, PyErr_Restore, void *, void *, void *)                                                 \
    F(int, PyErr_ExceptionMatches, void *)                                                         \
    F(void, PyErr_Clear, void)                                                                     \
    F(void, PyErr_PrintEx, int)                                                                    \
    F(void, PyErr_SetInterrupt, void)
#define DECLARE(result, name, ...) static result (*name)(__VA_ARGS__);
#define RESOLVE(result, name, ...) name = dlsym(python, #name);
PYTHON_FUNCTIONS(DECLARE)

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *);

static void **keyboard_interrupt, *look_up;

/* Python starts before `main`, and a program may fork before it first uses the GPU. These do for
   our own interpreter what `os.fork` does for the host's. */
static int state_at_fork = -1;

static void before_fork(void) {
    bool is_pythons = PyGILState_Check();
    int state = is_pythons ? -1 : PyGILState_Ensure();
    if (!is_pythons)
        PyOS_BeforeFork();
    state_at_fork = state;
}

static void after_fork(void (*hook)(void)) {
    int state = state_at_fork;
    if (state >= 0) {
        hook();
        PyGILState_Release(state);
    }
}

static void in_parent(void) { after_fork(PyOS_AfterFork_Parent); }
static void in_child(void) { after_fork(PyOS_AfterFork_Child); }

static void die_of(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

/* When its module `signal` is first imported, Python takes SIGINT unless that has a handler. */
static void keep_python_from_signals(void) {
    struct sigaction own;
    sigaction(SIGINT, NULL, &own);
    if (own.sa_handler == SIG_DFL)
        signal(SIGINT, die_of);
    Py_DecRef(PyImport_ImportModule("_signal"));
    if (own.sa_handler == SIG_DFL)
        sigaction(SIGINT, &own, NULL);
}

/* It ignores the environment and site-packages, installs no signal handlers, and never ends. */
static void start_own_python(void *python) {
    *(int *)dlsym(python, "Py_IsolatedFlag") = *(int *)dlsym(python, "Py_NoSiteFlag") = 1;
    char *locale = strdup(setlocale(LC_CTYPE, NULL));
    Py_SetPythonHome(Py_DecodeLocale(PYTHON_HOME, NULL));
    Py_InitializeEx(0);
    keep_python_from_signals();
    setlocale(LC_CTYPE, locale);
    free(locale);
    PyEval_SaveThread();
    __register_atfork(before_fork, in_parent, in_child, NULL);
}

static void find_python(void) {
    void *python = RTLD_DEFAULT;
    if (!dlsym(python, "Py_IsInitialized") && !(python = dlopen(LIBPYTHON, RTLD_NOW | RTLD_GLOBAL))) {
        fprintf(stderr, "softwarp: a native program needs Python's shared library (%s): %s\n",
                dlerror(), WITHOUT_PYTHON);
        _Exit(BAD_SETUP); /* few programs check every call, and the others would only crash */
    }
    PYTHON_FUNCTIONS(RESOLVE)
    keyboard_interrupt = dlsym(python, "PyExc_KeyboardInterrupt");
    if (python != RTLD_DEFAULT)
        start_own_python(python);
}

/* Consumes the argument. */
static void *call_with(void *function, void *argument) {
    void *result = argument ? PyObject_CallFunctionObjArgs(function, argument, NULL) : NULL;
    Py_DecRef(argument);
    return result;
}

static bool resolve(struct function *function) {
    if (!look_up) {
        void *globals = PyDict_New(), *code = Py_CompileString(BOOTSTRAP, "softwarp", FILE_INPUT);
        PyDict_SetItemString(globals, "__builtins__", PyEval_GetBuiltins());
        if (!code || !PyEval_EvalCode(code, globals, globals))
            return false;
        look_up = PyDict_GetItemString(globals, "look_up");
    }
    return (function->handler = call_with(look_up, PyUnicode_FromString(function->name)));
}

static word call_python(struct function *function, const word *words, size_t count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_python);
    if (!Py_IsInitialized()) /* destructors that run after the host's Python has ended */
        return 0;

    int state = PyGILState_Ensure();
    void *pending[3], *result = NULL; /* a destructor may call while an exception is on its way */
    PyErr_Fetch(&pending[0], &pending[1], &pending[2]);
    if (function->handler || resolve(function))
        result = call_with(function->handler, PyBytes_FromStringAndSize(words, count * sizeof *words));
    word status = result ? PyLong_AsUnsignedLongLongMask(result) : UNKNOWN_ERROR;
    if (result) {
        Py_DecRef(result);
    } else if (PyErr_ExceptionMatches(*keyboard_interrupt)) {
        PyErr_Clear();
        PyErr_SetInterrupt(); /* so that the program itself gets it */
    } else {
        PyErr_PrintEx(0);
    }
    PyErr_Restore(pending[0], pending[1], pending[2]);
    PyGILState_Release(state);
    return status;
}

/* For a program that is built with AddressSanitizer. It cannot see into Python's own heap, and
   would take all that is kept there for leaks. */
__attribute__((weak, visibility("default"))) void __lsan_disable(void), __lsan_enable(void);

word softwarp_call(struct function *function, const word *words, size_t count) {
    if (__lsan_disable)
        __lsan_disable();
    word status = call_python(function, words, count);
    if (__lsan_enable)
        __lsan_enable();
    return status;
}
