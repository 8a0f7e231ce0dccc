/* Constant time, as Valgrind sees it. A test marks its secrets as undefined (ct_mark_secret), so
 * that every branch or address that depends on one is reported. Any report fails the test. */
#pragma once

#include "isa.h"
#include "secret.h"

/* Each test defines this. It is called for each back end that Valgrind can run. */
void use_secrets(qcdfr_backend backend);

_Noreturn void fail(const char *what, const char *problem);

/* Fails unless a secret reached the result: a test that marks nothing shows nothing. */
void expect_secret(const char *what, const void *result, size_t bytes);

/* For controls: fails unless Valgrind reports something during the call. */
void expect_leak(const char *what, void (*call)(void *), void *context);
