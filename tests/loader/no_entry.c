/* A shared library that is not a plugin. */
__attribute__((visibility("default"))) const char not_a_plugin[] = "some other library";
