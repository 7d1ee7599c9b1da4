(type_spec name: (_) @name type: (interface_type)) @define.interface
(type_spec name: (_) @name type: (_) @_type (#not-match? @_type "^interface")) @define.class
(type_alias name: (_) @target type: (_) @meaning) @alias
(field_declaration !name type: (_) @base)
(interface_type (type_elem . (_) @base .))
(function_declaration name: (_) @name result: (_)? @returns) @define.function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name result: (_)? @returns) @define.function
(method_elem name: (_) @name result: (_)? @returns) @define.function @declaration
(func_literal result: (_)? @returns) @lambda
(function_type) @lambda
[(block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement) (type_case) (expression_case)] @block

(type_parameter_declaration name: (_) @name type: (_) @bound) @generic
(parameter_declaration name: (_) @target type: (_) @type) @bind
(variadic_parameter_declaration name: (_) @target type: (_) @type) @variadic @bind
(field_declaration name: (_) @target type: (_) @type) @field
(var_spec name: (_) @target type: (_)? @type value: (_)? @value) @bind
(const_spec name: (identifier) @target type: (_)? @type) @bind
(short_var_declaration left: (_) @target right: (_) @value) @bind
(range_clause left: (_) @target right: (_) @keyed) @bind
(type_switch_statement alias: (_) @target (type_case . type: (_) @type . (statement_list)) @within @bind)

(import_spec name: (_)? @as path: (_) @module @whole) @import
(call_expression) @call
[(type_identifier) (qualified_type) (selector_expression)] @reference
(argument_list (identifier) @reference)
(literal_element (identifier) @reference)
(binary_expression (identifier) @reference)
