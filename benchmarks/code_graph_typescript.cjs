// Prints the calls that the TypeScript compiler resolves in a source folder, for code_graph_typescript.py.
// Usage: node code_graph_typescript.cjs FOLDER   (`typescript` must be resolvable from FOLDER)
const path = require("path");
const root = path.resolve(process.argv[2]);
const ts = require(require.resolve("typescript", { paths: [root] }));

const files = ts.sys.readDirectory(root, [".ts", ".tsx"]).filter((file) => !file.endsWith(".d.ts"));
const program = ts.createProgram(files, {
  strict: true,
  jsx: ts.JsxEmit.Preserve,
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
});
const checker = program.getTypeChecker();
const own = new Set(files);
const relative = (file) => path.relative(root, file.fileName).split(path.sep).join("/");
const lineAt = (file, position) => file.getLineAndCharacterOfPosition(position).line + 1;
const isFunction = (node) => node && (ts.isArrowFunction(node) || ts.isFunctionExpression(node));

// The name of a declaration that is code to run, or null for a parameter, a field or a plain variable.
function nameOfCallable(node) {
  if (ts.isClassLike(node) || ts.isFunctionDeclaration(node) || ts.isMethodDeclaration(node) || ts.isMethodSignature(node)) {
    return node.name;
  }
  return !ts.isParameter(node) && isFunction(node.initializer) ? node.name : null;
}

function declarationsOf(callee) {
  let symbol = checker.getSymbolAtLocation(callee);
  if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  return (symbol && symbol.declarations) || [];
}

const sites = [];
for (const file of program.getSourceFiles().filter((file) => own.has(file.fileName))) {
  const visit = (node) => {
    const callee = ts.isCallExpression(node) || ts.isNewExpression(node) ? node.expression : node.tagName;
    if (callee && !ts.isJsxClosingElement(node)) {
      const declarations = declarationsOf(callee);
      const inside = declarations.filter((found) => own.has(found.getSourceFile().fileName));
      const targets = inside.map(nameOfCallable).filter(Boolean);
      sites.push({
        file: relative(file),
        line: lineAt(file, callee.end),
        targets: targets.map((name) => [relative(name.getSourceFile()), lineAt(name.getSourceFile(), name.getStart())]),
        // A call through `any`, a variable or a parameter: the compiler does not say what runs.
        open: !targets.length && (!declarations.length || inside.length > 0),
      });
    }
    ts.forEachChild(node, visit);
  };
  visit(file);
}
console.log(JSON.stringify(sites));
