(namespace_definition name: (_) @name) @namespace
(using_declaration "namespace") @use
(using_declaration . "using" . (qualified_identifier name: (identifier) @target) @meaning) @bind
(alias_declaration name: (_) @target type: (_) @meaning) @alias
(class_specifier name: (type_identifier) @name body: (_)) @define.class
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(function_definition type: (_)? @returns declarator: [
  (function_declarator declarator: [(field_identifier) (destructor_name) (operator_name)] @name)
  (_ (function_declarator declarator: [(identifier) (field_identifier) (operator_name)] @name))
  (function_declarator declarator: (qualified_identifier scope: (_) @owner name: [(identifier) (destructor_name) (operator_name)] @name))
  (function_declarator declarator: (qualified_identifier name: (qualified_identifier scope: (_) @owner name: (identifier) @name)))
  (_ (function_declarator declarator: (qualified_identifier scope: (_) @owner name: (identifier) @name)))
]) @define.function
(field_declaration type: (_) @returns declarator: [
  (function_declarator declarator: (field_identifier) @name)
  (_ (function_declarator declarator: (field_identifier) @name))
]) @define.function @declaration
(lambda_expression) @lambda
(for_range_loop) @block
(optional_parameter_declaration type: (_) @type declarator: (_)? @target) @parameter
(for_range_loop type: (_) @type declarator: (_) @target right: (_) @each) @bind
(new_expression) @call
