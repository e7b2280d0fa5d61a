# Prints the value in run.json to which the words of `path` lead.
file(READ run.json text)
separate_arguments(path)
string(JSON value GET "${text}" ${path})
message("${value}")
