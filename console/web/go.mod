// This folder is a module of its own only so that ./... never walks into node_modules.
module snowducks-console-web

go 1.26
