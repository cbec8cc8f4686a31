import ts from "typescript";

/** What a program could use of `published` and not of `ours`, and the number of things compared. Both are index files. */
export function compareTypeScript(published: string, ours: string): { gaps: string[]; compared: number } {
  const options = {
    strict: true,
    skipLibCheck: true,
    module: ts.ModuleKind.Node16,
    target: ts.ScriptTarget.ES2022,
    types: [],
  };
  const program = ts.createProgram([published, ours], options);
  const checker = program.getTypeChecker();
  const gaps: string[] = [];
  let compared = 0;
  const resolved = (symbol: ts.Symbol): ts.Symbol =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const require = (holds: unknown, what: string): void => void (compared++, holds || gaps.push(what));

  function compare(theirs: ts.Symbol, mine: ts.Symbol, path: string): void {
    if (theirs.flags & ts.SymbolFlags.Module) {
      const offered = new Map(checker.getExportsOfModule(mine).map((symbol) => [symbol.name, resolved(symbol)]));
      for (const symbol of checker
        .getExportsOfModule(theirs)
        .filter(({ flags }) => !(flags & ts.SymbolFlags.ClassMember))) {
        const match = offered.get(symbol.name);
        require(match, `${path}.${symbol.name} is missing`);
        if (match) compare(resolved(symbol), match, `${path}.${symbol.name}`);
      }
      if (!(theirs.flags & ts.SymbolFlags.Class)) return;
    }
    // An input may take more than the published one: older SDKs have no `undefined` inside an optional `Input`.
    const isInput = /(Args|State|ProvideDefaults)$/.test(path);
    if (theirs.flags & ts.SymbolFlags.Value && !isInput)
      require(checker.isTypeAssignableTo(
        checker.getTypeOfSymbol(mine),
        checker.getTypeOfSymbol(theirs),
      ), `${path} is another value`);
    if (!(theirs.flags & ts.SymbolFlags.Type)) return;
    const [wanted, given] = [checker.getDeclaredTypeOfSymbol(theirs), checker.getDeclaredTypeOfSymbol(mine)];
    require(checker.isTypeAssignableTo(wanted, given) &&
      (isInput || checker.isTypeAssignableTo(given, wanted)), `${path} is another type`);
    for (const { name } of wanted.isClassOrInterface() ? wanted.getProperties() : [])
      require(given.getProperty(name), `${path}#${name} is missing`);
  }

  const [theirs, mine] = [published, ours].map((file) => checker.getSymbolAtLocation(program.getSourceFile(file)!)!);
  compare(theirs!, mine!, "sdk");
  return { gaps, compared };
}
