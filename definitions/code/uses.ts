// One walk of a module's syntax tree, which finds its functions, its calls, and the variable that each name means.

export interface Extent {
  start: number;
  end: number;
}

/** A use of a variable, or an `import()` or `require()`. */
export interface Use {
  start: number;
  name: string;
  /**
   * - `top-level`: the module declares or imports `name`.
   * - `local`: a function or a block declares it, and that starts at `scopeStart`.
   * - `module`: `name` is what is imported, or is empty if that is computed.
   */
  kind: "top-level" | "local" | "module";
  scopeStart: number;
  /** The `b` of `a.b`. */
  member: string | undefined;
  /** `alias`: a top-level variable is set to it or to a part of it, as in `const eu = RATES.eu`. */
  role: "read" | "call" | "write" | "alias";
  inFunction: boolean;
}

export interface Call extends Extent {
  /** Where what is called ends. A stack frame points into that. */
  calleeEnd: number;
  /** Its last argument, if that is written as an object. A spread or a computed key has no `key`. */
  options: (Extent & { properties: (Extent & { key: string | undefined; value: Extent })[] }) | undefined;
  /** The statement that does nothing but make this call, and perhaps name its result. */
  statement: Extent | undefined;
  /** Its function returns its result. */
  returned: boolean;
}

export interface Uses {
  /** Each in ascending order of `start`, or for calls of `calleeEnd`. */
  uses: Use[];
  calls: Call[];
  functions: Extent[];
}

// biome-ignore lint/suspicious/noExplicitAny: the walk goes through every kind of syntax by its keys.
type Node = any;

interface Scope {
  start: number;
  names: Set<string>;
  parent: Scope | undefined;
  /** The scope in which `var` declares. `undefined` outside any function. */
  function: Scope | undefined;
}

export const FUNCTIONS = new Set([
  "ArrowFunctionExpression",
  "FunctionExpression",
  "FunctionDeclaration",
  "ObjectMethod",
  "ClassMethod",
  "ClassPrivateMethod",
]);
const BLOCKS = /^(BlockStatement|StaticBlock|TSModuleBlock|SwitchStatement|For(In|Of)?Statement)$/;
/** Keys of a node that hold no variable: positions, types and labels. */
const NOT_CODE = new Set([
  ...["type", "start", "end", "loc", "extra", "label", "meta"],
  ...["typeAnnotation", "returnType", "typeParameters", "typeArguments", "superTypeParameters", "implements"],
]);
const MUTATORS = new Set(["push", "unshift", "set", "add"]);

export class UsesFinder {
  readonly #uses: Use[] = [];
  readonly #scopes: (Scope | undefined)[] = [];
  readonly #calls: Call[] = [];
  readonly #functions: Extent[] = [];
  #scope: Scope | undefined;
  #declared: string[] = [];

  /** Gives the top-level names that the statement declares. */
  visitStatement(statement: Node): string[] {
    this.#declared = [];
    const callee = statement.type === "ExpressionStatement" ? statement.expression.callee : undefined;
    const first = this.#uses.length;
    this.#visit(statement);
    // A method that is called for no result, as in `registry.register(…)`, must change its object.
    if (callee?.object?.type === "Identifier") (this.#uses[first] as Use).role = "write";
    return this.#declared;
  }

  /** Names are looked up only now, since a variable may be declared below its use. Globals are left out. */
  finish(topLevel: Set<string>): Uses {
    const uses = this.#uses.filter((use, index) => {
      if (use.kind === "module") return true;
      let scope = this.#scopes[index];
      while (scope && !scope.names.has(use.name)) scope = scope.parent;
      if (!scope) return topLevel.has(use.name);
      use.kind = "local";
      use.scopeStart = scope.start;
      return true;
    });
    return {
      uses: uses.sort((a, b) => a.start - b.start),
      calls: this.#calls.sort((a, b) => a.calleeEnd - b.calleeEnd),
      functions: this.#functions.sort((a, b) => a.start - b.start),
    };
  }

  #visit(node: Node, role: Use["role"] = "read"): void {
    if (Array.isArray(node)) {
      for (const each of node) if (each) this.#visit(each);
      return;
    }
    switch (node.type) {
      case "Identifier":
      case "JSXIdentifier":
        return void this.#use(node, node.name, role);
      case "ThisExpression":
        return void this.#use(node, "this", role);
      case "MemberExpression":
      case "OptionalMemberExpression":
        return this.#member(node, role);
      case "CallExpression":
      case "OptionalCallExpression":
      case "NewExpression":
        return void this.#call(node);
      case "AssignmentExpression":
        this.#visit(node.left, "write");
        return this.#visit(node.right);
      case "UpdateExpression":
        return this.#visit(node.argument, "write");
      case "ExpressionStatement":
        return this.#value(node.expression, { statement: extentOf(node) });
      case "ReturnStatement":
        return this.#value(node.argument, { returned: true });
      case "VariableDeclaration":
        for (const { id, init } of node.declarations) {
          this.#declare(id, node.kind === "var" ? this.#scope?.function : this.#scope);
          if (!this.#scope && /^(Identifier|MemberExpression)$/.test(init?.type)) this.#visit(init, "alias");
          else this.#value(init, { statement: node.declarations.length === 1 ? extentOf(node) : undefined });
        }
        return;
      case "CatchClause":
        return this.#within(node, () => {
          this.#declare(node.param, this.#scope);
          this.#visit(node.body);
        });
      case "TSExternalModuleReference":
        return this.#load(node, node.expression);
      case "TSInterfaceDeclaration":
      case "TSTypeAliasDeclaration":
      case "PrivateName":
        return;
    }
    if (node.id && node.type.endsWith("Declaration")) this.#declare(node.id, this.#scope);
    if (FUNCTIONS.has(node.type)) this.#function(node);
    else if (BLOCKS.test(node.type)) this.#within(node, () => this.#children(node));
    else this.#children(node);
  }

  #children(node: Node): void {
    for (const key in node) {
      const child = node[key];
      if (typeof child !== "object" || child === null || NOT_CODE.has(key)) continue;
      if (key !== "id" && (key !== "key" || node.computed)) this.#visit(child);
    }
  }

  #within(node: Node, visit: () => void): void {
    const parent = this.#scope;
    this.#scope = { start: node.start, names: new Set(), parent, function: parent?.function };
    visit();
    this.#scope = parent;
  }

  #function(node: Node): void {
    this.#functions.push(extentOf(node));
    if (node.computed) this.#visit(node.key);
    if (node.decorators) this.#visit(node.decorators);
    this.#within(node, () => {
      const scope = this.#scope as Scope;
      scope.function = scope;
      if (node.type !== "ArrowFunctionExpression") scope.names.add("this").add("arguments");
      if (node.type === "FunctionExpression") this.#declare(node.id, scope);
      for (const parameter of node.params) this.#declare(parameter, scope);
      this.#value(node.body, { returned: true });
    });
  }

  /** Declares the names in a pattern, and visits the expressions in it. */
  #declare(pattern: Node, scope: Scope | undefined): void {
    if (!pattern) return;
    if (pattern.type === "Identifier") {
      if (scope) scope.names.add(pattern.name);
      else this.#declared.push(pattern.name);
      return;
    }
    if (pattern.computed) this.#visit(pattern.key);
    if (pattern.type === "AssignmentPattern") this.#visit(pattern.right);
    const inner = pattern.left ?? pattern.argument ?? pattern.parameter ?? pattern.value;
    for (const each of pattern.properties ?? pattern.elements ?? [inner]) this.#declare(each, scope);
  }

  #value(node: Node, ifCall: Partial<Call>): void {
    if (node?.type === "CallExpression") Object.assign(this.#call(node), ifCall);
    else if (node) this.#visit(node);
  }

  #member({ object, property, computed }: Node, role: Use["role"]): void {
    const member = computed ? undefined : property.name;
    const writes = role === "write" || (role === "call" && MUTATORS.has(member));
    if (object.type === "Identifier") this.#use(object, object.name, writes ? "write" : role).member = member;
    else if (role === "alias") this.#visit(object, role);
    else this.#visit(object, writes ? "write" : "read");
    if (computed) this.#visit(property);
  }

  #call(node: Node): Call {
    const { callee, arguments: given } = node;
    if (callee.type === "Import" || callee.name === "require") this.#load(node, given[0]);
    this.#visit(callee, "call");
    const assigns = callee.object?.name === "Object" && callee.property.name === "assign";
    for (const each of given) this.#visit(each, assigns && each === given[0] ? "write" : "read");
    const last = given.at(-1);
    const options = last?.type === "ObjectExpression" ? optionsOf(last) : undefined;
    const call = {
      start: node.start,
      end: node.end,
      calleeEnd: callee.end,
      options,
      statement: undefined,
      returned: false,
    };
    this.#calls.push(call);
    return call;
  }

  #load(node: Node, specifier: Node): void {
    const plainTemplate = specifier?.expressions?.length === 0 ? specifier.quasis[0].value.cooked : "";
    this.#use(node, specifier?.type === "StringLiteral" ? specifier.value : plainTemplate, "read").kind = "module";
  }

  #use({ start }: Node, name: string, role: Use["role"]): Use {
    const inFunction = this.#scope?.function !== undefined;
    const use: Use = { start, name, kind: "top-level", scopeStart: 0, member: undefined, role, inFunction };
    this.#uses.push(use);
    this.#scopes.push(this.#scope);
    return use;
  }
}

function extentOf({ start, end }: Node): Extent {
  return { start, end };
}

function optionsOf(object: Node): Call["options"] {
  const properties = object.properties.map((property: Node) => ({
    start: property.start,
    end: property.end,
    key: property.computed ? undefined : (property.key?.name ?? property.key?.value),
    value: extentOf(property.value ?? property),
  }));
  return { start: object.start, end: object.end, properties };
}
