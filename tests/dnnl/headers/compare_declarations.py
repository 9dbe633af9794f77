"""Writes a use of everything that oneDNN's headers declare, as clang reads them, and compiles it against ours.

A function is called with each number of arguments that its defaults allow, and must give the same type. Protected
members are used from a subclass. Also, our headers may add no name that could collide with a client's.

usage: compare_declarations.py CLANG COMPILER ONEDNN_INCLUDE OUR_INCLUDE
"""

import json
import re
import subprocess
import sys
from itertools import count

clang, compiler, theirs, ours = sys.argv[1:]

INCLUDES = "#include <dnnl.hpp>\n#include <dnnl_debug.h>\n"
PREAMBLE = """
using aliased = oneapi::dnnl::engine;
template <class T> T given();
template <class Expected, class Found>
using same = typename std::enable_if<std::is_same<const Expected, const Found>::value>::type;
"""
# Each function template, with each form of call. `handle` is covered by its instances.
TEMPLATES = {
    "validate_container_size": 'validate_container_size(std::string(), ""), '
    'validate_container_size(memory::dims(), "", 1, 2)',
    "validate_dims": "memory::validate_dims(std::vector<float>()), memory::validate_dims(memory::dims(), 1)",
    "query": "given<engine&>() = engine::query(given<const matmul::primitive_desc&>())",
    "map_data": "*given<const memory&>().map_data<float>() = *static_cast<int*>(given<const memory&>().map_data())",
}
# Include guards, and a switch for oneDNN's own sources.
INTERNAL_MACROS = r"\w+_H|\w+_HPP|DNNL_USE_RT_OBJECTS_IN_PRIMITIVE_CACHE"
serial = count()


def run(program, include, source, *options):
    command = [program, "-std=c++11", "-I", include, "-xc++", "-", *options]
    return subprocess.run(command, input=source, text=True, stdout=subprocess.PIPE, check=True).stdout


def declarations(include):
    """The namespace dnnl's members, and the C declarations."""
    dump = run(
        clang, include, INCLUDES, "-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=dnnl"
    )
    nodes = json.loads("[" + dump.replace("\n}\n{", "\n},\n{") + "]")
    members = [member for node in nodes if node["kind"] == "NamespaceDecl" for member in node.get("inner", [])]
    return members, [node for node in nodes if node["kind"] != "NamespaceDecl"]


def macros(include):
    return set(re.findall(r"#define (\w+)", run(compiler, include, INCLUDES, "-E", "-dM")))


def type_of(node):
    return node["type"]["qualType"]


def argument_lists(function):
    parameters = [node for node in function.get("inner", []) if node["kind"] == "ParmVarDecl"]
    required = sum("init" not in parameter for parameter in parameters)
    arguments = [f"given<{type_of(parameter)}>()" for parameter in parameters]
    return [", ".join(arguments[:length]) for length in range(required, len(arguments) + 1)]


def calls(function, callee):
    result = type_of(function).partition("(")[0]
    return [f"(same<{result}, decltype({callee}({given}))>*)0;" for given in argument_lists(function)]


def uses(node, owner=None, access="public"):
    """Statements that use a declaration: a member of the class `owner`, from a subclass `self`, or else a free one."""
    kind, name = node["kind"], node.get("name")
    subject = owner if access == "public" else "self"
    if kind == "FunctionDecl":
        return calls(node, name)
    if kind in ("CXXMethodDecl", "CXXConversionDecl"):
        if node.get("storageClass") == "static":
            return calls(node, f"{subject}::{name}")
        const = "const " if re.search(r"\) const", type_of(node)) else ""
        return calls(node, f"given<{const}{subject}&>().{name}")
    if kind == "CXXConstructorDecl" and access == "public":
        # Only `handle` has an explicit one. Braces prove that the others are not.
        form = "(void){owner}({given});" if name == "handle" else "[]() -> {owner} {{ return {{{given}}}; }};"
        return [form.format(owner=owner, given=given) for given in argument_lists(node)]
    if kind == "CXXConstructorDecl":
        local = "{{ struct local : {owner} {{ local() : {owner}({given}) {{}} }}; }}"
        return [local.format(owner=owner, given=given) for given in argument_lists(node)]
    if kind == "FieldDecl":
        return [f"(same<{type_of(node)}, decltype({subject}::{name})>*)0;"]
    if kind in ("TypedefDecl", "TypeAliasDecl"):
        return [f"(same<{type_of(node)}, {f'{subject}::{name}' if owner else name}>*)0;"]
    if kind == "EnumDecl":
        underlying = node["fixedUnderlyingType"]["qualType"]
        return [f"(same<{underlying}, std::underlying_type<{owner or 'dnnl'}::{name}>::type>*)0;"]
    if kind == "FunctionTemplateDecl":
        return [f"{TEMPLATES[name]};"]
    assert re.search("Record|Class|Friend|Using|Comment|Argument", kind), f"no use is written for a {kind}"
    return []


def probes(record, name):
    """A subclass of a class, and of each class inside it, with the uses of its members."""
    statements = [f"(void)static_cast<{type_of(base)}*>(given<{name}*>());" for base in record.get("bases", [])]
    nested = []
    access = "public"
    for member in record["inner"]:
        if member["kind"] == "AccessSpecDecl":
            access = member["access"]
        elif member.get("completeDefinition"):
            nested.append(probes(member, f"{name}::{member['name']}"))
        elif access != "private" and not member.get("isImplicit"):
            statements += uses(member, name, access)
    statements += [f"given<{name}&>() = given<const {name}&>();", f"(void){name}(given<const {name}&>());"]
    probe = f"probe_{next(serial)}"
    return "\n".join(
        [f"struct {probe} : {name} {{ using self = {probe}; static void use() {{", *statements, "}", *nested, "};"]
    )


def classes(members):
    """Each class of a namespace, with its name."""
    for node in members:
        for record in node["inner"] if node["kind"] == "ClassTemplateDecl" else [node]:
            if record["kind"] == "ClassTemplateSpecializationDecl" and record.get("completeDefinition"):
                yield record, f"dnnl::{record['name']}<{type_of(record['inner'][0])}>"
            elif record is node and record.get("completeDefinition"):
                yield record, f"dnnl::{record['name']}"


def c_uses(node):
    if node["kind"] == "FunctionDecl":
        return [f"(same<{type_of(node)}, decltype({node['name']})>*)0;"]
    if node["kind"] != "TypedefDecl":
        return []
    # compare_headers.py looks inside the enums and structs, which have no name but their typedef's.
    return [f"({node['name']}*)0;"] if re.match("enum|struct [^*]+$", type_of(node)) else uses(node)


members, c_declarations = declarations(theirs)
statements = [use for node in members if re.match("Function|Enum|TypeAlias", node["kind"]) for use in uses(node)]
statements += [use for node in c_declarations for use in c_uses(node)]
subclasses = [probes(*found) for found in classes(members)]
source = "\n".join([INCLUDES, PREAMBLE, "namespace dnnl {", *subclasses, "void use() {", *statements, "}}"])

total = source.count(";\n")
assert total > 1500, f"only {total} uses were written"
run(compiler, ours, source, "-fsyntax-only", "-w")

their_macros, our_macros = macros(theirs), macros(ours)
problems = [f"{name} is missing" for name in their_macros - our_macros if not re.fullmatch(INTERNAL_MACROS, name)]
their_names, our_names = ({node.get("name") for node in nodes} for nodes in (members, declarations(ours)[0]))
added = (our_macros - their_macros) | (our_names - their_names)
problems += [f"{name} is not in oneDNN" for name in added if not name.lower().startswith("tenon_")]
print("\n".join(sorted(problems)) or f"{total} uses compile")
sys.exit(bool(problems))
