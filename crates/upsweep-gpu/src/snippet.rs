//! A caller's WGSL: checked by itself, so that a mistake points into it, and then wrapped for a kernel.
//!
//! Kernels know elements only as arrays of words, so each function that a kernel calls gets a wrapper that converts.
//! The snippet is linked as the module `snippet` and the wrappers as `wrappers`, so no name in one can meet a kernel's.

use std::fmt::Write;

use naga::common::wgsl::TypeContext;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{
    ArraySize, Handle, Module, Scalar, ScalarKind, SourceLocation, Type, TypeInner, VectorSize,
};
use upsweep_wesl::tokens;

use crate::{GpuError, Result, variables};

/// A snippet, and the wrappers made for it so far.
pub struct Snippet<'a> {
    source: &'a str,
    module: Module,
    wrappers: String,
}

/// What a kernel expects of one function.
pub struct Signature<'a> {
    /// The function's name. Its wrapper is `NAME_words`.
    pub name: &'a str,
    /// The words of each parameter. A function may leave out all but the first `needed`.
    pub parameters: &'a [usize],
    /// How many it must take.
    pub needed: usize,
    /// The words of the result, or `None` for a `bool`.
    pub result: Option<usize>,
}

/// A 32-bit part of a type: how it is named, which word it is, and its own type.
type Leaf = (String, u32, &'static str);

fn fault(source: &str, place: Option<SourceLocation>, message: impl Into<String>) -> GpuError {
    let (line, column) = place.map_or((1, 1), |place| (place.line_number, place.line_position));
    fault_at(source, line, column, message.into())
}

fn fault_at(source: &str, line: u32, column: u32, message: String) -> GpuError {
    let text = source.lines().nth(line as usize - 1).unwrap_or_default().trim().to_owned();
    GpuError::Snippet { line, column, text, message }
}

/// Parses and validates WGSL. A mistake comes back as its place and its message.
fn checked(
    source: &str,
    capabilities: Capabilities,
) -> std::result::Result<Module, (Option<SourceLocation>, String)> {
    let module = naga::front::wgsl::parse_str(source).map_err(|error| {
        let labels =
            error.labels().map(|(_, label)| label).filter(|label| !error.message().contains(label));
        (
            error.location(source),
            Vec::from_iter([error.message()].into_iter().chain(labels)).join(": "),
        )
    })?;
    Validator::new(ValidationFlags::all(), capabilities).validate(&module).map_err(|error| {
        let causes =
            std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| {
                cause.source()
            });
        let innermost = error.spans().last().map(|(span, _)| span.location(source));
        (innermost, Vec::from_iter(causes.map(ToString::to_string)).join(": "))
    })?;
    Ok(module)
}

/// Links a whole kernel of the caller's, whose text is `source`, and returns it with its WGSL. A mistake points to its
/// line in that text, or to the first line if it shows in a module that the kernel imports.
#[cfg(feature = "_wgpu")]
pub fn link_kernel(
    gpu: &crate::Gpu,
    variant: &crate::plan::Variant,
    source: &str,
) -> Result<(wgpu::ShaderModule, String)> {
    let at = |module: &str, line, message: String| match module == variant.kernel {
        true => fault_at(source, line, 1, message.replace(&format!("{module}__"), "")),
        false => fault_at(source, 1, 1, format!("{message} ({module}, line {line})")),
    };
    let linked = variant.link().map_err(|error| at(&error.module, error.line, error.message))?;
    let module = checked(&linked.wgsl, Capabilities::all()).map_err(|(place, message)| {
        let origin = place.and_then(|place| linked.origin_of(place.line_number));
        let (module, line) = origin.unwrap_or((variant.kernel, 1));
        at(module, line, message)
    })?;
    Ok((crate::pipeline::shader_module(gpu, variant, &linked, module)?, linked.wgsl))
}

impl<'a> Snippet<'a> {
    /// Checks that `source` is valid, and has only types, constants, functions and variables that a plan can bind.
    pub fn parse(source: &'a str) -> Result<Self> {
        // `pack2x16float` and its kin are core WGSL, but naga counts them as a capability.
        let core = Capabilities::default();
        #[cfg(not(feature = "wgpu-31"))]
        let core = core | Capabilities::SHADER_FLOAT16_IN_FLOAT32;
        let module =
            checked(source, core).map_err(|(place, message)| fault(source, place, message))?;
        let globals = &module.global_variables;
        let refused = globals.fetch_if(|global| !variables::is_bindable(&module, global));
        let refused = refused.map(|handle| globals.get_span(handle));
        if refused.is_some() || !module.entry_points.is_empty() || !module.overrides.is_empty() {
            return Err(fault(
                source,
                refused.map(|span| span.location(source)),
                "it may declare only types, constants and functions, and in `@group(1)` uniforms, read-only storage and 2D textures",
            ));
        }
        Ok(Self { source, module, wrappers: String::new() })
    }

    /// Whether it defines this function.
    pub fn defines(&self, name: &str) -> bool {
        self.function(name).is_ok()
    }

    /// How many storage buffers it declares.
    pub fn storage_buffers(&self) -> usize {
        variables::storage_buffers(&self.module) as usize
    }

    /// The name of each variable that it declares, and the fewest bytes that a buffer for it can have.
    pub fn variable_sizes(&self) -> impl Iterator<Item = (&str, usize)> {
        let globals = self.module.global_variables.iter();
        globals.filter_map(|(_, global)| Some((global.name.as_deref()?, 4 * self.words(global.ty))))
    }

    /// Whether it has a loop, which may never end.
    pub fn has_loops(&self) -> bool {
        tokens(self.source).any(|token| ["loop", "for", "while"].contains(&token))
    }

    /// The words of a parameter of a function, if it takes that many.
    pub fn parameter_words(&self, name: &str, index: usize) -> Option<usize> {
        self.function(name).ok()?.0.arguments.get(index).map(|argument| self.words(argument.ty))
    }

    /// Checks that a function's second parameter, if it has one, can be an index.
    pub fn check_index(&self, name: &str) -> Result<()> {
        let Ok((function, place)) = self.function(name) else { return Ok(()) };
        let Some(index) = function.arguments.get(1) else { return Ok(()) };
        let mut leaves = Vec::new();
        if self.words(index.ty) == 1 {
            self.find_leaves(index.ty, String::new(), 0, &mut leaves);
        }
        if matches!(leaves[..], [(_, _, "u32" | "i32")]) {
            return Ok(());
        }
        let message = format!(
            "the second parameter of `{name}` is the element's index, so it must be a `u32`: arguments come third"
        );
        Err(fault(self.source, Some(place), message))
    }

    /// Checks that a function takes a texel of floats, and that its second parameter, if it has one, is a place.
    pub fn check_texel_parameters(&self, name: &str) -> Result<()> {
        let (function, place) = self.function(name)?;
        let wanted = [(VectorSize::Quad, Scalar::F32), (VectorSize::Bi, Scalar::U32)];
        let is_typed = function.arguments.iter().zip(wanted).all(|(own, (size, scalar))| {
            self.module.types[own.ty].inner == TypeInner::Vector { size, scalar }
        });
        let message = || {
            format!("`{name}` must take a texel as a `vec4f`, and may take its place as a `vec2u`")
        };
        is_typed.then_some(()).ok_or_else(|| fault(self.source, Some(place), message()))
    }

    /// Checks a function, and adds its wrapper.
    pub fn wrap(
        &mut self,
        Signature { name, parameters, needed, result }: Signature,
    ) -> Result<()> {
        let (function, place) = self.function(name)?;
        let refuse =
            |message: String| fault(self.source, Some(place), format!("`{name}` {message}"));
        if !(needed..=parameters.len()).contains(&function.arguments.len()) {
            let most = if needed < parameters.len() {
                format!(" to {}", parameters.len())
            } else {
                String::new()
            };
            return Err(refuse(format!("must take {needed}{most} parameters")));
        }
        let leaves = |ty: Handle<Type>, words: usize| {
            let (mut leaves, spelt) = (Vec::new(), self.module.to_ctx().type_to_string(ty));
            // The size comes first, since a huge array has as many leaves.
            if self.words(ty) != words {
                let (own, other) = (4 * self.words(ty), 4 * words);
                return Err(refuse(format!(
                    "has a `{spelt}` of {own} bytes, where the caller's type has {other}"
                )));
            }
            match self.find_leaves(ty, String::new(), 0, &mut leaves) {
                Some(()) => Ok(leaves),
                None => {
                    Err(refuse(format!("has a `{spelt}`, which is not made of u32, i32 and f32")))
                }
            }
        };

        let (mut body, mut passed) = (String::new(), Vec::new());
        for (index, (argument, &words)) in function.arguments.iter().zip(parameters).enumerate() {
            let leaves = leaves(argument.ty, words)?;
            let _ = writeln!(body, "var typed_{index}_: {};", self.qualified_type(argument.ty));
            for (path, word, scalar) in leaves {
                let _ = writeln!(
                    body,
                    "typed_{index}_{path} = bitcast<{scalar}>(words_{index}_[{word}]);"
                );
            }
            passed.push(format!("typed_{index}_"));
        }
        let _ = writeln!(body, "let result_ = snippet::{name}({});", passed.join(", "));
        let returned = match (function.result.as_ref().map(|result| result.ty), result) {
            (Some(ty), None) if self.module.types[ty].inner == TypeInner::Scalar(Scalar::BOOL) => {
                body += "return result_;\n";
                "bool".to_owned()
            }
            (Some(ty), Some(words)) => {
                let mut values = vec!["0u".to_owned(); words];
                leaves(ty, words)?.into_iter().for_each(|(path, word, _)| {
                    values[word as usize] = format!("bitcast<u32>(result_{path})")
                });
                let _ = writeln!(body, "return array<u32, {words}>({});", values.join(", "));
                format!("array<u32, {words}>")
            }
            _ => {
                return Err(refuse(format!(
                    "must return {}",
                    result.map_or("a bool", |_| "a value")
                )));
            }
        };
        let declared: Vec<_> = parameters
            .iter()
            .enumerate()
            .map(|(index, words)| format!("words_{index}_: array<u32, {words}>"))
            .collect();
        let _ = writeln!(
            self.wrappers,
            "fn {name}_words({}) -> {returned} {{\n{body}}}",
            declared.join(", ")
        );
        Ok(())
    }

    /// The two modules, each with its path.
    pub fn finish(self) -> [(&'static str, String); 2] {
        [("snippet", self.source.to_owned()), ("wrappers", self.wrappers)]
    }

    /// A type as a wrapper must spell it. An alias keeps its name, since in MSL and HLSL naga makes it a type of its own.
    fn qualified_type(&self, ty: Handle<Type>) -> String {
        match &self.module.types[ty] {
            Type { name: Some(name), .. } => format!("snippet::{name}"),
            Type {
                inner: TypeInner::Array { base, size: ArraySize::Constant(len), .. }, ..
            } => {
                format!("array<{}, {len}>", self.qualified_type(*base))
            }
            _ => self.module.to_ctx().type_to_string(ty),
        }
    }

    fn function(&self, name: &str) -> Result<(&naga::Function, SourceLocation)> {
        let found = self
            .module
            .functions
            .iter()
            .find(|(_, function)| function.name.as_deref() == Some(name));
        let (handle, function) = found
            .ok_or_else(|| fault(self.source, None, format!("it does not define `fn {name}`")))?;
        Ok((function, self.module.functions.get_span(handle).location(self.source)))
    }

    fn words(&self, ty: Handle<Type>) -> usize {
        self.module.types[ty].inner.size(self.module.to_ctx()).div_ceil(4) as usize
    }

    /// Laid out as in a storage buffer. `None` if a part has no place in one.
    fn find_leaves(
        &self,
        ty: Handle<Type>,
        path: String,
        word: u32,
        leaves: &mut Vec<Leaf>,
    ) -> Option<()> {
        let name = |scalar: Scalar| match (scalar.kind, scalar.width) {
            (ScalarKind::Uint, 4) => Some("u32"),
            (ScalarKind::Sint, 4) => Some("i32"),
            (ScalarKind::Float, 4) => Some("f32"),
            _ => None,
        };
        match self.module.types[ty].inner {
            TypeInner::Scalar(scalar) => leaves.push((path, word, name(scalar)?)),
            TypeInner::Vector { size, scalar } => {
                let scalar = name(scalar)?;
                leaves.extend(
                    (0..size as u32).map(|lane| (format!("{path}[{lane}]"), word + lane, scalar)),
                );
            }
            TypeInner::Matrix { columns, rows, scalar } => {
                let (scalar, pitch) = (name(scalar)?, (rows as u32).next_power_of_two());
                let places = (0..columns as u32)
                    .flat_map(|column| (0..rows as u32).map(move |row| (column, row)));
                leaves.extend(places.map(|(column, row)| {
                    (format!("{path}[{column}][{row}]"), word + column * pitch + row, scalar)
                }));
            }
            TypeInner::Array { base, size: ArraySize::Constant(len), stride } => {
                (0..len.get()).try_for_each(|at| {
                    self.find_leaves(base, format!("{path}[{at}]"), word + at * stride / 4, leaves)
                })?;
            }
            TypeInner::Struct { ref members, .. } => members.iter().try_for_each(|member| {
                self.find_leaves(
                    member.ty,
                    format!("{path}.{}", member.name.as_ref()?),
                    word + member.offset / 4,
                    leaves,
                )
            })?,
            _ => return None,
        }
        Some(())
    }
}
