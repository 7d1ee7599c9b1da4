(namespace_definition name: (_) @package !body)
(namespace_definition name: (_) @name body: (_)) @namespace
(namespace_use_declaration) @use
(class_declaration name: (_) @name) @define.class
(trait_declaration name: (_) @name) @define.class
(enum_declaration name: (_) @name) @define.enum
(interface_declaration name: (_) @name) @define.interface
(base_clause (_) @base)
(class_interface_clause (_) @base)
(use_declaration [(name) (qualified_name)] @base)
(function_definition name: (_) @name return_type: (_)? @returns) @define.function
(method_declaration name: (_) @name return_type: (_)? @returns) @define.function
[(anonymous_function) (arrow_function)] @lambda

(simple_parameter type: (_)? @type name: (_) @target) @parameter
(property_promotion_parameter type: (_)? @type name: (_) @target) @parameter
(property_promotion_parameter type: (_) @type name: (_) @target) @field
(property_declaration type: (_) @type (property_element name: (_) @target) @field)
(assignment_expression left: (_) @target right: (_) @value) @assign
(catch_clause type: (_) @type name: (_) @target @bind)
(foreach_statement . (_) @each . (variable_name) @target) @bind

(return_statement (_) @return)
[(function_call_expression) (member_call_expression) (nullsafe_member_call_expression)
 (scoped_call_expression) (object_creation_expression)] @call
(named_type (_) @reference)
