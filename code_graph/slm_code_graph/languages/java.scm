(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration) @use
(class_declaration name: (_) @name) @define.class
(record_declaration name: (_) @name) @define.class
(enum_declaration name: (_) @name) @define.enum
(interface_declaration name: (_) @name) @define.interface
(annotation_type_declaration name: (_) @name) @define.interface
(object_creation_expression type: (_) @extends (class_body) @define.class)
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))
(method_declaration type: (_) @returns name: (_) @name) @define.function
(method_declaration !body) @define.function @declaration
(constructor_declaration name: (_) @name) @define.function
(method_declaration (modifiers [(marker_annotation) (annotation)] @decorator)) @decorated
(lambda_expression body: (_) @result) @lambda
[(block) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement)] @block

(type_parameter (type_identifier) @name (type_bound)? @bound) @generic
(formal_parameter type: (_) @type name: (_) @target) @parameter
(spread_parameter (_) @type . (variable_declarator name: (_) @target)) @variadic @parameter
(lambda_expression parameters: (identifier) @target @parameter)
(inferred_parameters (identifier) @target @parameter)
(catch_formal_parameter (catch_type) @type name: (_) @target) @bind
(resource type: (_) @type name: (_) @target value: (_) @value) @bind
(instanceof_expression right: (_) @type name: (_) @target) @bind
(enhanced_for_statement type: (_) @type name: (_) @target value: (_) @each) @bind
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @target value: (_)? @value) @bind)
(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @target) @field)
(constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @target) @field)
(record_declaration parameters: (formal_parameters (formal_parameter type: (_) @type name: (_) @target) @field))
(enum_declaration name: (_) @type body: (enum_body (enum_constant name: (_) @target) @field))

[(method_invocation) (object_creation_expression) (explicit_constructor_invocation)] @call
[(type_identifier) (method_reference)] @reference
