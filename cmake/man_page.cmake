# Writes the man page `page` from what `program --help` prints, so that the two cannot differ.
# The help stays one string throughout, since a CMake list would break at its ; and [.

cmake_minimum_required(VERSION 3.18)

# A distribution's build may give the program no RPATH.
string(JOIN : library_path "${library_folder}" $ENV{LD_LIBRARY_PATH})
set(ENV{LD_LIBRARY_PATH} "${library_path}")
execute_process(COMMAND "${program}" --help OUTPUT_VARIABLE text RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${program} --help failed: ${status}")
endif()

function(replace pattern replacement)
  string(REGEX REPLACE "${pattern}" "${replacement}" text "${text}")
  set(text "${text}" PARENT_SCOPE)
endfunction()

# What roff would take for its own.
replace([[\\]] [[\\e]])
replace(- [[\\-]])
replace("(\n *|  )([.'])" [[\1\\&\2]])
replace("'" [[\\(aq]])

# The forms of the command.
replace("^usage: " "\n       ")
replace("\n       (tonnage [a-z]+) ?" "\n.br\n.B \\1\n")
replace("^\n.br" ".SH SYNOPSIS")

# Headings. A paragraph that starts in lower case starts with a subcommand's name.
replace("\n\n([a-z]+) " "\n.SS \\1\n.B \\1\n")
string(FIND "${text}" "\n.SS " commands_start)
string(SUBSTRING "${text}" 0 ${commands_start} synopsis)
string(SUBSTRING "${text}" ${commands_start} -1 text)
set(text "${synopsis}\n.SH DESCRIPTION${text}")
replace("\n\nFlags:" "\n.SH FLAGS")
replace("\n\nExit status: " "\n.SH EXIT STATUS\n")
replace("\n\n(Options )" "\n.SH OPTIONS\n\\1")
replace("\n\n" "\n.PP\n")

# Terms: an option with its values, or a flag with or without a description beside it.
replace("\n   +" "\n")
replace("\n  ([a-z._]+):" "\n.TP\n\\\\fB\\1\\\\fR:")
replace("\n  (( ?[^ \n])+)  +" "\n.TP\n\\\\fB\\1\\\\fR\n")
replace("\n  ([^\n]+)" "\n.TP\n\\\\fB\\1\\\\fR\n\\\\&")

string(TIMESTAMP date %Y-%m-%d UTC)
file(WRITE "${page}" ".TH TONNAGE 1 ${date} \"tonnage ${version}\"
.SH NAME
tonnage \\- ${summary}
.nh
.ad l
${text}")
