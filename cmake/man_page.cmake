# Writes the man page `page` from the help that `program` prints, so that the two cannot differ.
# The help stays one string throughout, since a CMake list would break at its ; and [.

cmake_minimum_required(VERSION 3.18)

# A distribution's build may give the program no RPATH.
string(JOIN : library_path "${library_folder}" $ENV{LD_LIBRARY_PATH})
set(ENV{LD_LIBRARY_PATH} "${library_path}")

function(replace pattern replacement)
  string(REGEX REPLACE "${pattern}" "${replacement}" text "${text}")
  set(text "${text}" PARENT_SCOPE)
endfunction()

# Appends `tonnage help TOPIC` to `body` as a section. The topic may be left out.
function(add_section heading)
  execute_process(COMMAND "${program}" help ${ARGN} OUTPUT_VARIABLE text RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${program} help ${ARGN} failed: ${status}")
  endif()
  # Escape the characters that roff would interpret.
  replace([[\\]] [[\\e]])
  replace(- [[\\-]])
  replace("(\n *|  )([.'])" [[\1\\&\2]])
  replace("'" [[\\(aq]])

  replace("^usage: (tonnage [a-z]*) ?" ".B \\1\n")
  replace("\n\n  " "\n  ")
  replace("\n\n" "\n.PP\n")
  # An option's description, an example, an option, and a flag or a subcommand.
  replace("\n      " "\n")
  replace("\n    ([^\n]+)" "\n.IP\n\\1")
  replace("\n  ([a-z._]+):" "\n.TP\n\\\\fB\\1\\\\fR:")
  replace("\n  (( ?[^ \n])+)  +" "\n.TP\n\\\\fB\\1\\\\fR\n")
  set(body "${body}.SH ${heading}\n${text}" PARENT_SCOPE)
endfunction()

add_section(SYNOPSIS)
string(REGEX MATCHALL "fB[a-z]+.fR" names "${body}")
foreach(name IN LISTS names)
  string(REGEX REPLACE "^fB|.fR$" "" name "${name}")
  string(TOUPPER ${name} heading)
  add_section(${heading} ${name})
endforeach()
add_section(OPTIONS options)

string(TIMESTAMP date %Y-%m-%d UTC)
file(WRITE "${page}" ".TH TONNAGE 1 ${date} \"tonnage ${version}\"
.SH NAME
tonnage \\- ${summary}
.nh
.ad l
${body}")
