(struct_item name: (_) @name) @define.class
(union_item name: (_) @name) @define.class
(enum_item name: (_) @name) @define.enum
(enum_variant name: (_) @name body: (ordered_field_declaration_list)) @define.variant
(trait_item name: (_) @name) @define.interface
(trait_item bounds: (trait_bounds (_) @base))
(impl_item trait: (_)? @extends type: (_) @owner) @extension
(mod_item name: (_) @name body: (_)) @namespace
(function_item name: (_) @name return_type: (_)? @returns) @define.function
(function_signature_item name: (_) @name return_type: (_)? @returns) @define.function @declaration
(macro_definition name: (_) @name) @define.function
(closure_expression body: (_) @result) @lambda
[(block) (if_expression) (while_expression) (for_expression) (match_arm)] @block

(type_parameter name: (_) @name bounds: (_)? @bound) @generic
(where_predicate left: (type_identifier) @name bounds: (_) @bound) @generic
(parameter pattern: (_) @target type: (_) @type) @parameter
(closure_parameters [(identifier) (tuple_pattern) (reference_pattern)] @target @parameter)
(enum_variant (ordered_field_declaration_list type: (_) @type @parameter))
(field_declaration name: (_) @target type: (_) @type) @field
(type_item name: (_) @target type: (_) @meaning) @alias
(const_item name: (_) @target type: (_) @type) @bind
(static_item name: (_) @target type: (_) @type) @bind
(let_declaration pattern: (_) @target type: (_)? @type value: (_)? @value) @bind
(let_condition pattern: (_) @target value: (_) @value) @bind
(for_expression pattern: (_) @target value: (_) @each) @bind
(match_expression value: (_) @value body: (match_block (match_arm pattern: (match_pattern . (_) @target @bind))))

(use_declaration argument: (_) @use)
(mod_item name: (_) @module @as !body) @import
(call_expression) @call
(macro_invocation macro: (identifier) @call)
[(type_identifier) (scoped_identifier)] @reference
(arguments (identifier) @reference)
(binary_expression (identifier) @reference)
