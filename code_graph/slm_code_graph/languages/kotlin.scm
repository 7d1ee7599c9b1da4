(package_header (qualified_identifier) @package)
(import (qualified_identifier)) @use
(class_declaration "class" name: (_) @name) @define.class
(class_declaration "interface" name: (_) @name) @define.interface
(object_declaration name: (_) @name) @define.class
(delegation_specifier (_) @base)
(function_declaration name: (_) @name) @define.function
(function_declaration (user_type) @owner . name: (_)) @define.function
(function_declaration (function_value_parameters) . [(user_type) (nullable_type)] @returns) @define.function
(function_declaration (function_body) @result) @define.function
(lambda_literal) @lambda
[(block) (for_statement)] @block

(type_parameter (identifier) @name) @generic
(parameter (identifier) @target . (_) @type) @parameter
(lambda_parameters (variable_declaration . (identifier) @target) @parameter)
(class_parameter (identifier) @target . [(user_type) (nullable_type)] @type) @field
(property_declaration (variable_declaration (identifier) @target . (_) @type)) @bind
(property_declaration (variable_declaration . (identifier) @target) "=" . (_) @value) @bind
(for_statement (variable_declaration . (identifier) @target) . (_) @each) @bind

(call_expression) @call
(user_type) @reference
