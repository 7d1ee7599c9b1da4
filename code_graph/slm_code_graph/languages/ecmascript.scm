; Shared by JavaScript and TypeScript.
(class_declaration name: (_) @name) @define.class
(class name: (_)? @name) @define.class
(function_declaration name: (_) @name) @define.function @rebinds
(generator_function_declaration name: (_) @name) @define.function @rebinds
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @define.function @rebinds
(method_definition ["get" "set"] @getter name: [(property_identifier) (private_property_identifier)] @name) @define.function
(method_definition) @lambda
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression) (generator_function)] @define.function)
(variable_declarator name: (identifier) @name value: (class) @define.class)
(variable_declarator name: (identifier) @name value: (object) @record)
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)] @define.function)
(export_statement value: [(arrow_function) (function_expression)] @define.function @default)
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: [(arrow_function) (function_expression)] @define.function (#any-of? @_exports "exports" "module.exports"))
(assignment_expression
  left: (member_expression object: (member_expression object: (identifier) @owner property: (_) @_prototype) property: (_) @name)
  right: (function_expression) @define.function (#eq? @_prototype "prototype"))
(assignment_expression left: (member_expression) @_exports right: (function_expression name: (_) @name) @define.function (#eq? @_exports "module.exports"))
[(function_expression) (generator_function)] @lambda @rebinds
(arrow_function body: (_) @result) @lambda
(object) @record
[(statement_block) (for_statement) (for_in_statement) (catch_clause)] @block

(arrow_function parameter: (_) @target @parameter)
(variable_declarator name: (_) @target value: (_)? @value) @bind
(for_in_statement left: (_) @target "of" right: (_) @each) @bind
(for_in_statement left: (_) @target "in" right: (_) @until) @bind
(catch_clause parameter: (_) @target @bind)
(assignment_expression left: [(identifier) (member_expression)] @target right: (_) @value) @assign
(pair key: (property_identifier) @target value: (_) @value) @field
(object (shorthand_property_identifier) @target @value @field)
(if_statement
  condition: (parenthesized_expression (binary_expression left: (identifier) @target "instanceof" right: (_) @type))
  consequence: (_) @within) @bind

(import_statement (import_clause (identifier) @default) source: (_) @module) @import
(import_statement (import_clause (namespace_import (identifier) @as)) source: (_) @module) @import
(import_statement (import_clause (named_imports (import_specifier name: (_) @name alias: (_)? @as) @import)) source: (_) @module)
(import_statement . source: (_) @module) @import
(call_expression function: (_) @_loader arguments: (arguments . (string) @module) (#any-of? @_loader "require" "import")) @import
(export_statement (export_clause (export_specifier name: (_) @name alias: (_)? @as) @import) source: (_) @module @reexport)
(export_statement "*" @wildcard source: (_) @module @reexport) @import
(export_statement (namespace_export (identifier) @as) source: (_) @module @reexport) @import
(export_statement declaration: (_) @export)
(export_statement "default" [declaration: (_) value: (_)] @value) @publish
(export_statement (export_clause (export_specifier name: (_) @value @name !alias) @publish) !source)
(export_statement (export_clause (export_specifier name: (_) @value alias: (_) @name) @publish) !source)
(assignment_expression left: (member_expression) @_exports right: (_) @value @wildcard (#eq? @_exports "module.exports")) @publish
(assignment_expression left: (member_expression object: (_) @_exports property: (_) @name) right: (_) @value
  (#any-of? @_exports "exports" "module.exports")) @publish

(return_statement (_) @return)
(yield_expression (_) @yield)
[(call_expression) (new_expression)] @call
(decorator (identifier) @call)
[(member_expression) (shorthand_property_identifier)] @reference
(member_expression object: (identifier) @reference)
(arguments (identifier) @reference)
(array (identifier) @reference)
(pair value: (identifier) @reference)
(binary_expression (identifier) @reference)
(ternary_expression (identifier) @reference)
(variable_declarator value: (identifier) @reference)
(assignment_expression right: (identifier) @reference)
(return_statement (identifier) @reference)
