# SPDX-License-Identifier: GPL-2.0
# Usage: SOURCE=DIR OUTPUT=DIR awk -f mutants.awk FILE...
#
# Reads the records that scripts/checks/mutants describes.  It writes each file of the
# kernel in SOURCE that they change to OUTPUT, with all its mutants behind the boot
# parameter "mutant", and prints a line for each: number, name, place of the record,
# test, and what it breaks, between tabs.  It reports every bad record before it fails.

function complain(where, text) {
	print where ": " text >"/dev/stderr"
	failed = 1
}

function reject(text) {
	complain(place, (name == "" ? "" : name ": ") text)
	rejected = 1
}

# A regular expression for that text, however it is indented and wrapped.
function pattern(text) {
	gsub(/[][\\.^$*+?(){}|]/, "\\\\&", text)
	gsub(/[ \t]+/, "[ \t\n]+", text)
	return text
}

# The length of that text at the start of rest.
function span(rest, text) {
	return text != "" && match(rest, "^" pattern(text)) ? RLENGTH : 0
}

function load(file,    path, text) {
	if (file in source)
		return source[file] != ""
	path = ENVIRON["SOURCE"] "/" file
	RS = "\001"
	getline text <path
	RS = "\n"
	close(path)
	source[file] = text
	return text != ""
}

# The C for "if this mutant is on, the new code, or else the old".
function guarded(old, new,    on) {
	on = "({ extern int active_mutant; active_mutant == " count "; })"
	if (old !~ /[;}]$/)
		return "(" on " ? (" new ") : (" old "))"
	return "{ if (" on ") { " (new == "nothing" ? "" : new) " } else { " old " } }"
}

# Finds the code of one Code and Becomes, and notes the change.
function add_edit(file, code, new,    part, whole, rest, at, size, i) {
	if (split(code, part, /[{][{]|[}][}]/) == 1) {
		part[2] = code
		part[1] = part[3] = ""
	} else if (code !~ /[{][{].+[}][}]/ || 4 in part) {
		return reject("Code may mark one part, as {{part}}")
	}
	if (new == "nothing" ? part[2] !~ /[;}]$/ : (part[2] ~ /[;}]$/) != (new ~ /[;}]$/))
		return reject("an expression must become an expression, and a statement a statement or nothing")

	whole = part[1] part[2] part[3]
	if (!(at = match(source[file], pattern(whole))))
		return reject("no longer applies: " file " lacks '" whole "'")
	if (match(substr(source[file], at + 1), pattern(whole)))
		return reject("is ambiguous: " file " has '" whole "' more than once")

	at += span(substr(source[file], at), part[1])
	size = span(substr(source[file], at), part[2])
	for (i = 1; i <= edits; i++) {
		if (edit_file[i] == file && at < edit_at[i] + edit_size[i] && edit_at[i] < at + size)
			return reject("changes the same code as " edit_name[i])
	}
	edits++
	edit_name[edits] = name
	edit_file[edits] = file
	edit_at[edits] = at
	edit_size[edits] = size
	edit_text[edits] = guarded(substr(source[file], at, size), new)
}

function check_fields(    needed, i) {
	split("Mutant Breaks Test File Code Becomes", needed, " ")
	for (i = 1; i in needed; i++) {
		if (value[needed[i], 1] == "")
			return reject("the record has no " needed[i])
	}
	if (seen["Code"] != seen["Becomes"] || value["Code", seen["Code"]] == "" ||
	    value["Becomes", seen["Becomes"]] == "")
		return reject("each Code needs one Becomes")
	if (name !~ /^[a-z0-9][a-z0-9-]*$/)
		return reject("a name has only small letters, digits and hyphens")
	if (name in names)
		return reject("the name is taken, at " names[name])
	names[name] = place
	if (value["Test", 1] !~ /^[a-z0-9_]+( [A-Za-z0-9_]+([.][A-Za-z0-9_]+)+)?$/)
		return reject("Test must be a program, or a program and one of its cases")
	if (value["File", 1] ~ /^include\//)
		return reject("a change under include/ would rebuild most of the kernel")
	if (!load(value["File", 1]))
		return reject("no longer applies: there is no " value["File", 1])
}

function finish_record(    file, i) {
	if (place == "")
		return
	name = value["Mutant", 1]
	file = value["File", 1]
	count++
	if (!rejected)
		check_fields()
	for (i = 1; i <= seen["Code"] && !rejected; i++)
		add_edit(file, value["Code", i], value["Becomes", i])
	if (!rejected) {
		declarations[file] = declarations[file] value["Declare", 1]
		print count "\t" name "\t" place "\t" value["Test", 1] "\t" value["Breaks", 1]
	}
	split("", value)
	split("", seen)
	place = name = key = rejected = ""
}

# From the last change to the first, so that the places of the others hold.
function mutated(file,    text, i, last) {
	for (text = source[file];; edit_file[last] = "") {
		last = 0
		for (i = 1; i <= edits; i++) {
			if (edit_file[i] == file && (!last || edit_at[i] > edit_at[last]))
				last = i
		}
		if (!last)
			return declarations[file] text
		text = substr(text, 1, edit_at[last] - 1) edit_text[last] \
		       substr(text, edit_at[last] + edit_size[last])
	}
}

# Files are named with "%" for "/".  The first C file by name defines the parameter.
function write_files(    file, first, path) {
	for (file in declarations) {
		if (file ~ /[.]c$/ && (first == "" || file < first))
			first = file
	}
	for (file in declarations) {
		path = file
		gsub(/\//, "%", path)
		path = ENVIRON["OUTPUT"] "/" path
		printf "%s", mutated(file) >path
		if (file == first)
			print "#include <linux/moduleparam.h>\nint active_mutant;\n" \
			      "core_param(mutant, active_mutant, int, 0444);" >path
		close(path)
	}
}

FNR == 1 || /^[ \t]*$/ { finish_record() }
/^#/ || /^[ \t]*$/ { next }
{ sub(/[ \t]+$/, "") }

place == "" {
	place = FILENAME ":" FNR
}

/^[ \t]/ && key != "" {
	sub(/^[ \t]+/, " ")
	value[key, seen[key]] = value[key, seen[key]] $0
	next
}

/^(Mutant|Breaks|Test|File|Declare|Code|Becomes):/ {
	key = substr($0, 1, index($0, ":") - 1)
	if (++seen[key] > 1 && key != "Code" && key != "Becomes")
		reject("the record has a second " key "; a blank line ends a record")
	sub(/^[^:]*:[ \t]*/, "")
	value[key, seen[key]] = $0
	next
}

{ reject("'" $0 "' is not a field of a record") }

END {
	finish_record()
	if (failed)
		exit 1
	write_files()
}
