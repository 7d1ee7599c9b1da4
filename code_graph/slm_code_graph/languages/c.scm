; Shared by C and C++. A prototype is no symbol: calls lead to the definition.
(preproc_include path: (string_literal) @module) @import
(struct_specifier name: (type_identifier) @name body: (_)) @define.class
(union_specifier name: (type_identifier) @name body: (_)) @define.class
(enum_specifier name: (type_identifier) @name body: (_)) @define.enum
(function_definition type: (_)? @returns declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))
  (pointer_declarator declarator: (pointer_declarator declarator: (function_declarator declarator: (identifier) @name)))
]) @define.function
(function_definition (storage_class_specifier) @private (#eq? @private "static")) @lambda
(preproc_function_def name: (_) @name) @define.function
(declaration declarator: (function_declarator parameters: (_) @lambda))
[(compound_statement) (for_statement)] @block

(type_definition type: (_) @meaning declarator: (type_identifier) @target) @alias
(parameter_declaration type: (_) @type declarator: (_)? @target) @parameter
(field_declaration type: (_) @type declarator: [(field_identifier) (pointer_declarator declarator: (field_identifier))] @target) @field
(declaration type: (_) @type declarator: [(identifier) (pointer_declarator declarator: (identifier)) (array_declarator)] @target) @bind
(declaration type: (_) @type declarator: (init_declarator declarator: (_) @target value: (_) @value) @bind)

(call_expression) @call
(type_identifier) @reference
(argument_list (identifier) @reference)
(initializer_list (identifier) @reference)
(initializer_pair value: (identifier) @reference)
(assignment_expression right: (identifier) @reference)
