(abstract_class_declaration name: (_) @name) @define.class
(interface_declaration name: (_) @name) @define.interface
(enum_declaration name: (_) @name) @define.enum
(internal_module name: (identifier) @name) @namespace
(type_alias_declaration name: (_) @name value: (object_type) @record)
(type_alias_declaration name: (_) @target value: (_) @meaning) @alias
(object_type) @record
(extends_clause) @base
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
(function_signature name: (_) @name return_type: (_)? @returns) @define.function @declaration
(method_signature name: (property_identifier) @name return_type: (_)? @returns) @define.function @declaration
(abstract_method_signature name: (property_identifier) @name return_type: (_)? @returns) @define.function @declaration
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)] @define.function)
(function_declaration return_type: (_) @returns) @lambda
(function_expression return_type: (_) @returns) @lambda
(method_definition return_type: (_) @returns) @lambda
(arrow_function return_type: (_) @returns) @lambda
[(function_type) (constructor_type) (call_signature) (construct_signature) (method_signature)] @lambda

(type_parameter name: (_) @name constraint: (_)? @bound) @generic
(required_parameter pattern: (_) @target type: (_)? @type value: (_)? @value (#not-eq? @target "this")) @parameter
(optional_parameter pattern: (_) @target type: (_)? @type) @parameter
(required_parameter [(accessibility_modifier) "readonly"] pattern: (_) @target type: (_)? @type value: (_)? @value) @field
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (_) @target type: (_) @type) @field
(variable_declarator name: (_) @target type: (_) @type) @bind
(public_field_definition name: (_) @target type: (_)? @type value: (_)? @value) @field
(property_signature name: (_) @target type: (_) @type) @field
(type_identifier) @reference
