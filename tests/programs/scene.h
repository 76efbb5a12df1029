/* A context on the mock, with a program that has yet to be compiled. */
#ifndef TESTS_PROGRAMS_SCENE_H
#define TESTS_PROGRAMS_SCENE_H

#include "mock.h"
#include "support/programs.h"

typedef struct scene {
    fixture f;
    tonn_program *program;
    tonn_buffer to, from; /* of zeros, ready on every stream */
} scene;

static inline scene open_scene(void)
{
    CHECK_OK(mock_reset());
    scene s = {.f = open_fixture(MOCK_OPTIONS)};
    CHECK_OK(tonn_program_create(s.f.context, "", NULL, &s.program));
    s.to = new_zeroed_buffer(s.f.stream, 4);
    s.from = new_zeroed_buffer(s.f.stream, 4);
    CHECK_OK(tonn_stream_sync(s.f.stream));
    return s;
}

#define SCENE_CASE(group, name) CASE_TAKING(group, name, false, scene, s, body(open_scene()))

#endif
