(class_declaration name: (type_identifier) @name) @define.class
(class_declaration name: (user_type) @owner) @extension
(protocol_declaration name: (_) @name) @define.interface
(inheritance_specifier inherits_from: (_) @base)
(function_declaration name: (simple_identifier) @name) @define.function
(function_declaration "->" . (_) @returns) @lambda
(protocol_function_declaration name: (simple_identifier) @name) @define.function @declaration
(init_declaration) @define.function @constructor
(lambda_literal) @lambda
(for_statement) @block

(parameter name: (simple_identifier) @target ":" . (_) @type) @parameter
(lambda_parameter name: (simple_identifier) @target) @parameter
(property_declaration name: (pattern) @target (type_annotation) @type) @bind
(property_declaration name: (pattern) @target value: (_) @value) @bind
(for_statement item: (_) @target collection: (_) @each) @bind

(call_expression) @call
(user_type) @reference
