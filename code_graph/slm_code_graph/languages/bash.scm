(function_definition name: (_) @name) @define.function
(command name: (command_name) @_loader . argument: (_) @module @wildcard (#any-of? @_loader "source" ".")) @import
(command_name (word) @call (#match? @call "^[A-Za-z_][A-Za-z0-9_:.-]*$"))
