//! The IR as text, for people who work on the compiler.

use super::*;
use std::fmt::{self, Display, Formatter};

impl Display for Operand {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Var(var) => write!(out, "{var}"),
            Self::Int(int) => write!(out, "{int}"),
            Self::Object(object) => write!(out, "{object}"),
            Self::Code(function) => write!(out, "{function}"),
            other => write!(out, "{other:?}"),
        }
    }
}

fn spaced(items: &[impl Display]) -> String {
    items.iter().map(|item| format!(" {item}")).collect()
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}", self.name)?;
        for (
            label,
            Block {
                params,
                instrs,
                end,
            },
        ) in &self.blocks
        {
            writeln!(out, "  {label}{}:", spaced(params))?;
            for Instr {
                result, op, args, ..
            } in instrs
            {
                match op {
                    Op::Basic(operation) => {
                        writeln!(out, "    {result} = {operation:?}{}", spaced(args))?
                    }
                    other => writeln!(out, "    {result} = {other:?}{}", spaced(args))?,
                }
            }
            writeln!(
                out,
                "    {:?}{}{}",
                end.exit,
                spaced(&end.args),
                spaced(&end.targets)
            )?;
        }
        Ok(())
    }
}
