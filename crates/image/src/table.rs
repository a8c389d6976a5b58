//! The instruction set. This one table yields the encoder, the decoder, the verifier's rules,
//! the compiler's choice of instructions and the interpreter's handlers.

/// Calls a macro with every instruction, in two groups.
///
/// `control` instructions have a handler of their own, and list their [`Field`](crate::Field)s.
///
/// `computed` instructions are a [`Form`](crate::Form), inputs, and a tree of
/// [`Operation`](crate::Operation)s over those inputs. The compiler covers a program with the
/// largest trees that match, so a new fused instruction is one more line here. Only the root of
/// a tree may write or allocate.
#[macro_export]
macro_rules! for_each_instruction {
    ($callback:ident) => {
        $callback! {
            control {
                Halt();
                Move(Slot, Result);
                Move2(Slot, Result, Slot, Result);
                MovePair(Pair, PairResult);
                Fields01(Slot, Result, Result);
                GetFields(Slot, Unsigned, Result, Unsigned, Result);
                ConstByte(Byte, Result);
                ConstHalf(Half, Result);
                ConstWord(Word, Result);
                ConstPair(Word, Word, PairResult);
                Jump(Target);
                JumpFar(FarTarget);
                MoveJump(Slot, Result, Target);
                Step(Slot, Slot, Signed, Target);
                StepHalf(Slot, Half, Signed, Target);
                SwitchInt(Slot, Targets);
                SwitchTag(Slot, Targets);
                Switch(Slot, Half, Targets);
                Call0(Function, Mask, Result, Frame);
                Call1(Function, Slot, Mask, Result, Frame);
                Call2(Function, Slot, Slot, Mask, Result, Frame);
                Call3(Function, Slot, Slot, Slot, Mask, Result, Frame);
                Call4(Function, Slot, Slot, Slot, Slot, Mask, Result, Frame);
                Call5(Function, Slot, Slot, Slot, Slot, Slot, Mask, Result, Frame);
                CallMany(Function, Slots, Mask, Result, Frame);
                TailCall0(Function);
                TailCall1(Function, Slot);
                TailCall2(Function, Slot, Slot);
                TailCall3(Function, Slot, Slot, Slot);
                TailCall4(Function, Slot, Slot, Slot, Slot);
                TailCall5(Function, Slot, Slot, Slot, Slot, Slot);
                Apply1(Slot, Slot, Mask, Result, Frame);
                Apply2(Slot, Slot, Slot, Mask, Result, Frame);
                Apply3(Slot, Slot, Slot, Slot, Mask, Result, Frame);
                ApplyMany(Slots, Mask, Result, Frame);
                TailApply1(Slot, Slot);
                TailApply2(Slot, Slot, Slot);
                TailApply3(Slot, Slot, Slot, Slot);
                ApplyInPlace(Unsigned);
                Primitive(Index, Result, Mask, Slots);
                PrimitivePair(Index, PairResult, Mask, Slots);
                MakeBlock(Unsigned, Result, Mask, Slots);
                PushTrap(PairResult, Result, Target, Half, Half);
                PopTrap(Pair);
                Raise(Half, Slot);
                RaiseWord(Half, Word);
                Perform(Word);
                Reperform(Word);
                Resume(Word);
                Continue(Word, Slot, Slot);
                LeaveFiber(Unsigned);
                Native(Unsigned, Index);
                NativeDescriptor(Mask, Result, Frame);
            }
            computed {
                Return Return(a: Slot) = a;
                Return ReturnByte(k: Byte) = k;
                Return ReturnWord(k: Word) = k;
                Return ReturnAdd(a: Slot, b: Slot) = add(a, b);
                Return ReturnField(a: Slot, i: Unsigned) = field(a, i);

                Set Add(a: Slot, b: Slot) = add(a, b);
                Set AddSmall(a: Slot, k: Signed) = add(a, k);
                Set AddWord(a: Slot, k: Word) = add(a, k);
                Set AddField(a: Slot, b: Slot, i: Unsigned) = add(a, field(b, i));
                Set Sub(a: Slot, b: Slot) = sub(a, b);
                Set SubFrom(k: Half, a: Slot) = sub(k, a);
                Set Mul(a: Slot, b: Slot) = mul(a, b);
                Set MulWord(a: Slot, k: Word) = mul(a, k);
                Set MulAdd(a: Slot, k: Word, b: Slot) = add(mul(a, k), b);
                Set MulAddWord(a: Slot, k: Word, m: Word) = add(mul(a, k), m);
                Set Div(a: Slot, b: Slot) = div(a, b);
                Set DivHalf(a: Slot, k: Half) = div(a, k);
                Set Rem(a: Slot, b: Slot) = rem(a, b);
                Set RemHalf(a: Slot, k: Half) = rem(a, k);
                Set And(a: Slot, b: Slot) = and(a, b);
                Set AndHalf(a: Slot, k: Half) = and(a, k);
                Set AndWord(a: Slot, k: Word) = and(a, k);
                Set AddAnd(a: Slot, b: Slot, k: Word) = and(add(a, b), k);
                Set Or(a: Slot, b: Slot) = or(a, b);
                Set OrWord(a: Slot, k: Word) = or(a, k);
                Set OrLsl(a: Slot, b: Slot, k: Unsigned) = or(a, lsl(b, k));
                Set Xor(a: Slot, b: Slot) = xor(a, b);
                Set XorWord(a: Slot, k: Word) = xor(a, k);
                Set XorLsr(a: Slot, b: Slot, k: Unsigned) = xor(a, lsr(b, k));
                Set Lsl(a: Slot, b: Slot) = lsl(a, b);
                Set LslSmall(a: Slot, k: Unsigned) = lsl(a, k);
                Set LslAnd(a: Slot, k: Unsigned, m: Word) = and(lsl(a, k), m);
                Set Lsr(a: Slot, b: Slot) = lsr(a, b);
                Set LsrSmall(a: Slot, k: Unsigned) = lsr(a, k);
                Set LsrAnd(a: Slot, k: Unsigned, m: Word) = and(lsr(a, k), m);
                Set Asr(a: Slot, b: Slot) = asr(a, b);
                Set AsrSmall(a: Slot, k: Unsigned) = asr(a, k);
                Set Not(a: Slot) = not(a);
                Set IsInt(a: Slot) = is_int(a);
                Set Eq(a: Slot, b: Slot) = eq(a, b);
                Set Lt(a: Slot, b: Slot) = lt(a, b);
                Set Below(a: Slot, b: Slot) = below(a, b);
                Set Order(a: Slot, b: Slot) = order(a, b);

                When IfTrue(a: Slot) = a;
                Unless IfFalse(a: Slot) = a;
                When IfInt(a: Slot) = is_int(a);
                Unless IfBlock(a: Slot) = is_int(a);
                When IfEq(a: Slot, b: Slot) = eq(a, b);
                Unless IfNe(a: Slot, b: Slot) = eq(a, b);
                When IfEqHalf(a: Slot, k: Half) = eq(a, k);
                Unless IfNeHalf(a: Slot, k: Half) = eq(a, k);
                Unless IfNeWord(a: Slot, k: Word) = eq(a, k);
                When IfEqWord(a: Slot, k: Word) = eq(a, k);
                When IfLt(a: Slot, b: Slot) = lt(a, b);
                Unless IfGe(a: Slot, b: Slot) = lt(a, b);
                When IfLtHalf(a: Slot, k: Half) = lt(a, k);
                Unless IfGeHalf(a: Slot, k: Half) = lt(a, k);
                When IfLtWord(a: Slot, k: Word) = lt(a, k);
                Unless IfGeWord(a: Slot, k: Word) = lt(a, k);
                When IfBelowHalf(a: Slot, k: Half) = below(a, k);
                Unless IfNotBelowHalf(a: Slot, k: Half) = below(a, k);
                When IfAnyBit(a: Slot, k: Word) = and(a, k);
                Unless IfNoBit(a: Slot, k: Word) = and(a, k);
                When IfTag(a: Slot, k: Unsigned) = eq(block_tag(a), k);
                Unless IfNotTag(a: Slot, k: Unsigned) = eq(block_tag(a), k);
                When IfField(a: Slot, i: Unsigned) = field(a, i);
                Unless IfNotField(a: Slot, i: Unsigned) = field(a, i);
                When IfFieldIs(a: Slot, i: Unsigned, k: Word) = eq(field(a, i), k);
                Unless IfFieldIsNot(a: Slot, i: Unsigned, k: Word) = eq(field(a, i), k);
                When IfFieldEq(a: Slot, i: Unsigned, b: Slot) = eq(field(a, i), b);
                Unless IfFieldNe(a: Slot, i: Unsigned, b: Slot) = eq(field(a, i), b);
                When IfFieldLt(a: Slot, i: Unsigned, b: Slot) = lt(field(a, i), b);
                Unless IfFieldGe(a: Slot, i: Unsigned, b: Slot) = lt(field(a, i), b);
                When IfLtField(a: Slot, b: Slot, i: Unsigned) = lt(a, field(b, i));
                Unless IfGeField(a: Slot, b: Slot, i: Unsigned) = lt(a, field(b, i));
                When IfGapLt(a: Slot, b: Slot, c: Slot) = lt(sub(a, b), c);
                Unless IfGapGe(a: Slot, b: Slot, c: Slot) = lt(sub(a, b), c);
                When IfGapLtHalf(a: Slot, b: Slot, k: Half) = lt(sub(a, b), k);
                Unless IfGapGeHalf(a: Slot, b: Slot, k: Half) = lt(sub(a, b), k);
                When IfInRange(a: Slot, k: Signed, n: Half) = below(add(a, k), n);
                Unless IfOutOfRange(a: Slot, k: Signed, n: Half) = below(add(a, k), n);

                Set GetField(a: Slot, i: Unsigned) = field(a, i);
                Set Field0(a: Slot, i: Zero) = field(a, i);
                Set Field1(a: Slot, i: One) = field(a, i);
                Set FieldAt(a: Slot, i: Slot) = field(a, i);
                Set FieldField(a: Slot, i: Unsigned, j: Unsigned) = field(field(a, i), j);
                Set FieldAtField(a: Slot, b: Slot, i: Unsigned) = field(a, field(b, i));
                Set Static(a: Word, i: Zero) = field(a, i);
                Set ArrayGet(a: Slot, i: Slot) = field(a, field_bound(a, i));
                Run SetField(a: Slot, i: Unsigned, v: Slot) = set_field(a, i, v);
                Run SetFieldAt(a: Slot, i: Slot, v: Slot) = set_field(a, i, v);
                Run ArraySet(a: Slot, i: Slot, v: Slot) = set_field(a, field_bound(a, i), v);
                Run StoreField(a: Slot, i: Unsigned, v: Slot) = store_field(a, i, v);
                Run StoreFieldAt(a: Slot, i: Slot, v: Slot) = store_field(a, i, v);
                Run StoreFieldByte(a: Slot, i: Unsigned, k: Byte) = store_field(a, i, k);
                Run StoreStatic(a: Word, i: Zero, v: Slot) = store_field(a, i, v);
                Run ArrayStore(a: Slot, i: Slot, v: Slot) = store_field(a, field_bound(a, i), v);
                Run BumpField(a: Slot, i: Unsigned, k: Signed) = store_field(a, i, add(field(a, i), k));
                Run BumpStatic(a: Word, i: Zero, k: Signed) = store_field(a, i, add(field(a, i), k));
                Set Size(a: Slot) = size(a);
                Set ArrayLength(a: Slot) = array_length(a);
                Set BlockTag(a: Slot) = block_tag(a);
                Set AnyTag(a: Slot) = any_tag(a);
                Set Method(a: Slot, label: Slot) = method(a, label);
                Set MethodWord(a: Slot, label: Word) = method(a, label);
                Set FieldBound(a: Slot, i: Slot) = field_bound(a, i);
                Set AnyBound(a: Slot, i: Slot) = any_bound(a, i);
                New GetAny(a: Slot, i: Slot) = get_any(a, i);
                Run SetAny(a: Slot, i: Slot, v: Slot) = set_any(a, i, v);

                New Block1(t: Unsigned, a: Slot) = block1(t, a);
                New Block2(t: Unsigned, a: Slot, b: Slot) = block2(t, a, b);
                New Block2Byte(t: Unsigned, a: Slot, k: Byte) = block2(t, a, k);
                New Block2Word(t: Unsigned, k: Word, a: Slot) = block2(t, k, a);
                New Block3(t: Unsigned, a: Slot, b: Slot, c: Slot) = block3(t, a, b, c);
                New Block3Word(t: Unsigned, k: Word, a: Slot, b: Slot) = block3(t, k, a, b);
                New Block4(t: Unsigned, a: Slot, b: Slot, c: Slot, d: Slot) = block4(t, a, b, c, d);
                New Block4Word(t: Unsigned, k: Word, a: Slot, b: Slot, c: Slot) = block4(t, k, a, b, c);
                New Block5(t: Unsigned, a: Slot, b: Slot, c: Slot, d: Slot, e: Slot) = block5(t, a, b, c, d, e);
                New Block5Word(t: Unsigned, k: Word, a: Slot, b: Slot, c: Slot, d: Slot) = block5(t, k, a, b, c, d);
                New Blank(t: Unsigned, n: Word) = blank(t, n);

                Set StringLength(s: Slot) = string_length(s);
                Set ByteBound(s: Slot, i: Slot) = byte_bound(s, i);
                Set SpanBound(s: Slot, i: Slot, n: Unsigned) = span_bound(s, i, n);
                Set Get8(s: Slot, i: Slot) = get8(s, i);
                Set StringGet(s: Slot, i: Slot) = get8(s, byte_bound(s, i));
                Set Get16(s: Slot, i: Slot) = get16(s, i);
                Set Get32(s: Slot, i: Slot) = get32(s, i);
                Set Get64(s: Slot, i: Slot) = get64(s, i);
                Run Set8(s: Slot, i: Slot, v: Slot) = set8(s, i, v);
                Run BytesSet(s: Slot, i: Slot, v: Slot) = set8(s, byte_bound(s, i), v);
                Run Set16(s: Slot, i: Slot, v: Slot) = set16(s, i, v);
                Run Set32(s: Slot, i: Slot, v: Slot) = set32(s, i, v);
                Run Set64(s: Slot, i: Slot, v: Pair) = set64(s, i, v);

                Set Add32(a: Slot, b: Slot) = add32(a, b);
                Set Sub32(a: Slot, b: Slot) = sub32(a, b);
                Set Mul32(a: Slot, b: Slot) = mul32(a, b);
                Set And32(a: Slot, b: Slot) = and32(a, b);
                Set Or32(a: Slot, b: Slot) = or32(a, b);
                Set Xor32(a: Slot, b: Slot) = xor32(a, b);
                Set Lsl32(a: Slot, b: Slot) = lsl32(a, b);
                Set Lsl32Small(a: Slot, k: Unsigned) = lsl32(a, k);
                Set Lsr32(a: Slot, b: Slot) = lsr32(a, b);
                Set Lsr32Small(a: Slot, k: Unsigned) = lsr32(a, k);
                Set Asr32(a: Slot, b: Slot) = asr32(a, b);
                Set Eq32(a: Slot, b: Slot) = eq32(a, b);
                Set Lt32(a: Slot, b: Slot) = lt32(a, b);
                Set Untag(a: Slot) = untag(a);
                Set Retag(a: Slot) = retag(a);
                Set Unbox32(a: Slot) = unbox32(a);
                New Box32(k: Unsigned, a: Slot) = box32(k, a);

                Set Add64(a: Pair, b: Pair) = add64(a, b);
                Set Sub64(a: Pair, b: Pair) = sub64(a, b);
                Set Mul64(a: Pair, b: Pair) = mul64(a, b);
                Set And64(a: Pair, b: Pair) = and64(a, b);
                Set Or64(a: Pair, b: Pair) = or64(a, b);
                Set Xor64(a: Pair, b: Pair) = xor64(a, b);
                Set Lsl64(a: Pair, b: Slot) = lsl64(a, b);
                Set Lsr64(a: Pair, b: Slot) = lsr64(a, b);
                Set Asr64(a: Pair, b: Slot) = asr64(a, b);
                Set Eq64(a: Pair, b: Pair) = eq64(a, b);
                Set Lt64(a: Pair, b: Pair) = lt64(a, b);
                Set Widen(a: Slot) = widen(a);
                Set Narrow(a: Pair) = narrow(a);
                Set Unbox64(a: Slot) = unbox64(a);
                New Box64(a: Pair) = box64(a);

                Set FloatAdd(a: Pair, b: Pair) = float_add(a, b);
                Set FloatSub(a: Pair, b: Pair) = float_sub(a, b);
                Set FloatMul(a: Pair, b: Pair) = float_mul(a, b);
                Set FloatMulAdd(a: Pair, b: Pair, c: Pair) = float_add(float_mul(a, b), c);
                Set FloatDiv(a: Pair, b: Pair) = float_div(a, b);
                Set FloatNeg(a: Pair) = float_neg(a);
                Set FloatAbs(a: Pair) = float_abs(a);
                Set FloatEq(a: Pair, b: Pair) = float_eq(a, b);
                Set FloatLt(a: Pair, b: Pair) = float_lt(a, b);
                Set FloatLe(a: Pair, b: Pair) = float_le(a, b);
                Set FloatOfInt(a: Slot) = float_of_int(a);
                Set IntOfFloat(a: Pair) = int_of_float(a);
                Set UnboxFloat(a: Slot) = unbox_float(a);
                New BoxFloat(a: Pair) = box_float(a);
                Set FloatBound(a: Slot, i: Slot) = float_bound(a, i);
                Set FloatField(a: Slot, i: Unsigned) = float_field(a, i);
                Set FloatFieldAt(a: Slot, i: Slot) = float_field(a, i);
                Set FloatGet(a: Slot, i: Slot) = float_field(a, float_bound(a, i));
                Run SetFloatField(a: Slot, i: Unsigned, v: Pair) = set_float_field(a, i, v);
                Run SetFloatFieldAt(a: Slot, i: Slot, v: Pair) = set_float_field(a, i, v);
                Run FloatSet(a: Slot, i: Slot, v: Pair) = set_float_field(a, float_bound(a, i), v);

                Set SingleAdd(a: Slot, b: Slot) = single_add(a, b);
                Set SingleSub(a: Slot, b: Slot) = single_sub(a, b);
                Set SingleMul(a: Slot, b: Slot) = single_mul(a, b);
                Set SingleDiv(a: Slot, b: Slot) = single_div(a, b);
                Set SingleEq(a: Slot, b: Slot) = single_eq(a, b);
                Set SingleLt(a: Slot, b: Slot) = single_lt(a, b);
                Set SingleLe(a: Slot, b: Slot) = single_le(a, b);
                Set SingleOfInt(a: Slot) = single_of_int(a);
                Set SingleBound(a: Slot, i: Slot) = single_bound(a, i);
                Set SingleField(a: Slot, i: Unsigned) = single_field(a, i);
                Set SingleFieldAt(a: Slot, i: Slot) = single_field(a, i);
                Run SetSingleField(a: Slot, i: Unsigned, v: Slot) = set_single_field(a, i, v);
                Run SetSingleFieldAt(a: Slot, i: Slot, v: Slot) = set_single_field(a, i, v);
            }
        }
    };
}
