/* Catching an exception in C, so that the library needs no C++ runtime. In the Itanium C++ ABI,
 * which GCC and Clang follow, the unwinder asks each frame's personality routine whether that frame
 * handles the exception. If none does, the process ends before any clean-up has run. */
#include "base/unwind.h"

#include <pthread.h>
#include <setjmp.h>
#include <unwind.h>

#include "util/compiler.h"

/* 32-bit ARM has an unwinder of its own. */
#if defined(__GCC_HAVE_DWARF2_CFI_ASM) && !defined(__ARM_EABI__)

/* NULL unless the program has a C++ runtime, which counts a thread's uncaught exceptions. */
extern void *__cxa_begin_catch(void *exception) __attribute__((weak));
extern void __cxa_end_catch(void) __attribute__((weak));

typedef struct handler {
    jmp_buf resume_at;
    struct _Unwind_Exception *volatile exception;
} handler;

static _Thread_local handler *innermost;

_Unwind_Reason_Code tonn_catching_personality(int version, _Unwind_Action actions,
                                              _Unwind_Exception_Class exception_class,
                                              struct _Unwind_Exception *exception,
                                              struct _Unwind_Context *frame);

__attribute__((used, visibility("hidden"))) _Unwind_Reason_Code
tonn_catching_personality(int version, _Unwind_Action actions,
                          _Unwind_Exception_Class exception_class,
                          struct _Unwind_Exception *exception, struct _Unwind_Context *frame)
{
    (void)version;
    (void)exception_class;
    (void)frame;
    if (actions & _UA_FORCE_UNWIND) /* pthread_exit, which may not be stopped */
        return _URC_CONTINUE_UNWIND;
    if (actions & _UA_SEARCH_PHASE)
        return _URC_HANDLER_FOUND;
    /* The callback's own frames have been cleaned up by now. */
    innermost->exception = exception;
    longjmp(innermost->resume_at, 1);
}

static TONN_NOINLINE void call_in_catching_frame(void (*callback)(void *), void *argument)
{
    /* 0x1b encodes the address as a signed 32-bit offset. */
    __asm__ volatile(".cfi_personality 0x1b, tonn_catching_personality");
    callback(argument);
    __asm__ volatile(""); /* a tail call would leave no frame */
}

static void discard(struct _Unwind_Exception *exception)
{
    if (__cxa_begin_catch && __cxa_end_catch) {
        (void)__cxa_begin_catch(exception);
        __cxa_end_catch();
    } else {
        _Unwind_DeleteException(exception);
    }
}

static bool call_and_catch(void (*callback)(void *), void *argument)
{
    handler self;
    handler *volatile outer = innermost;
    self.exception = NULL;
    innermost = &self;
    if (setjmp(self.resume_at) == 0)
        call_in_catching_frame(callback, argument);
    innermost = outer;
    if (!self.exception)
        return true;
    discard(self.exception);
    return false;
}

#else

static bool call_and_catch(void (*callback)(void *), void *argument)
{
    callback(argument);
    return true;
}

#endif

bool tonn_call_catching(void (*callback)(void *argument), void *argument)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    bool has_returned = call_and_catch(callback, argument);
    pthread_setcancelstate(state, &state);
    return has_returned;
}
