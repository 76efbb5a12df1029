/* The user's source follows. In C, these keywords of C++ are ordinary names. */
#define catch catch_
#define char8_t char8_t_
#define class class_
#define concept concept_
#define consteval consteval_
#define constinit constinit_
#define delete delete_
#define explicit explicit_
#define export export_
#define friend friend_
#define mutable mutable_
#define new new_
#define operator operator_
#define protected protected_
#define public public_
#define requires requires_
#define template template_
#define this this_
#define throw throw_
#define try try_
#define typeid typeid_
#define typename typename_
#define using using_
#define virtual virtual_

/* NVRTC lacks these. */
#define _Bool bool
#define _Static_assert static_assert
#define __typeof__(value) tonn_unreferenced<decltype(value)>

/* In this namespace the user's names hide the vendor's and the prelude's. ../cxx.c closes it. */
namespace tonn::tonn_user {
