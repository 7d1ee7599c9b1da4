(class_definition name: (_) @name) @define.class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript) (call)] @base))
(function_definition name: (_) @name return_type: (_)? @returns) @define.function
(decorated_definition (decorator (_) @decorator) definition: (_) @decorated)
(lambda body: (_) @result) @lambda
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @block

(parameters (identifier) @target @parameter)
(lambda_parameters (identifier) @target @parameter)
(default_parameter name: (_) @target value: (_) @value) @parameter
(typed_parameter . (identifier) @target type: (_) @type) @parameter
(typed_default_parameter name: (_) @target type: (_) @type value: (_) @value) @parameter
(typed_parameter (list_splat_pattern (identifier) @target) @variadic type: (_) @type) @parameter
(parameters [(list_splat_pattern (identifier) @target) (dictionary_splat_pattern (identifier) @target)] @variadic @parameter)
(typed_parameter (dictionary_splat_pattern (identifier) @target) @variadic) @parameter
(function_definition type_parameters: (type_parameter (type (identifier) @name) @generic))
(class_definition type_parameters: (type_parameter (type (identifier) @name) @generic))
(type_parameter (type (constrained_type . (type) @name (type) @bound)) @generic)
(module (expression_statement (assignment
  left: (identifier) @name
  right: (call function: (_) @_maker
    arguments: (argument_list (keyword_argument name: (_) @_key value: (_) @bound)?))) @generic)
  (#match? @_maker "TypeVar$") (#eq? @_key "bound"))

(assignment left: (_) @target type: (_)? @type right: (_)? @value) @bind
(type_alias_statement left: (type (identifier) @target) right: (_) @meaning) @alias
(named_expression name: (_) @target value: (_) @value) @bind
(for_statement left: (_) @target right: (_) @each) @bind
(for_in_clause left: (_) @target @hoisted right: (_) @each) @bind
(with_item (as_pattern . (_) @enter alias: (_) @target)) @bind
(except_clause (as_pattern . (_) @type alias: (_) @target) @bind)
(if_statement
  condition: (call function: (identifier) @_test arguments: (argument_list . (identifier) @target . (_) @type))
  consequence: (_) @within (#eq? @_test "isinstance")) @bind
(elif_clause
  condition: (call function: (identifier) @_test arguments: (argument_list . (identifier) @target . (_) @type))
  consequence: (_) @within (#eq? @_test "isinstance")) @bind
(assert_statement
  (call function: (identifier) @_test arguments: (argument_list . (identifier) @target . (_) @type))
  (#eq? @_test "isinstance")) @bind

(import_statement name: (dotted_name) @module @whole) @import
(import_statement name: (aliased_import name: (_) @module alias: (_) @as)) @import
(import_from_statement module_name: (_) @module name: (dotted_name) @name @import)
(import_from_statement module_name: (_) @module name: (aliased_import name: (_) @name alias: (_) @as) @import)
(import_from_statement module_name: (_) @module (wildcard_import) @wildcard) @import

(return_statement (_) @return)
(yield "yield" . (_) @yield)
(call) @call
(decorator [(identifier) (attribute)] @call)
(attribute) @reference
(attribute object: (identifier) @reference (#match? @reference "^_?[A-Z]"))
(argument_list (identifier) @reference)
(keyword_argument value: (identifier) @reference)
(default_parameter value: (identifier) @reference)
(pair value: (identifier) @reference)
(assignment right: (identifier) @reference)
(return_statement (identifier) @reference)
(raise_statement (identifier) @reference)
(except_clause (identifier) @reference)
(as_pattern . (identifier) @reference)
(comparison_operator (identifier) @reference)
(binary_operator (identifier) @reference)
(subscript (identifier) @reference)
(list (identifier) @reference)
(tuple (identifier) @reference)
(type (identifier) @reference)
