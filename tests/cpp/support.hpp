/* The C suites' cases and checks, for C++. */
#ifndef TESTS_CPP_SUPPORT_HPP
#define TESTS_CPP_SUPPORT_HPP

#include <tonnage/cpp/error.hpp>

#define _Noreturn [[noreturn]]
extern "C" {
#include "support/fixture.h"
#include "support/hold.h"
}

/* Checks that the expression throws a tonnage::error with that status and those words. */
#define CHECK_THROWS(expression, wanted, words)                                                    \
    check_throws(                                                                                  \
        __FILE__, __LINE__, [&] { (void)(expression); }, wanted, words)

template <class Function>
void check_throws(const char *file, int line, Function run, tonn_status wanted, const char *words)
{
    try {
        run();
    } catch (const tonnage::error &thrown) {
        check_text(file, line, "the status", tonn_status_name(thrown.status()),
                   tonn_status_name(wanted), true);
        check_text(file, line, "what()", thrown.what(), words, false);
        return;
    }
    case_fail(file, line, "nothing was thrown");
}

#endif
