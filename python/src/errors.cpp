#include "errors.h"

#include "convert.h"

namespace bindings
{

// Found at import and never released, since nothing can be imported while Python exits.
static nb::handle make_error;

void fail(tonn_status status, const char *message)
{
    nb::object error = make_error(tonn_status_name(status), to_python(message));
    PyErr_SetObject(error.type().ptr(), error.ptr());
    throw nb::python_error();
}

void bind_errors(nb::module_ &)
{
    make_error = nb::getattr(nb::module_::import_("tonnage._errors"), "make_error").release();
}

} // namespace bindings
