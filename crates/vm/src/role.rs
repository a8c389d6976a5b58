//! What the compiler knows a primitive for, beyond its arguments and its effect.
//!
//! A row names its roles after `as`. The compiler never looks at a primitive's name: it asks
//! whether a call has a role, and finds by its role each primitive that it calls on its own account.

/// What a comparison tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// -1, 0 or 1, in a total order.
    Order,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    // Those that have cheaper stand-ins for values of a known type.
    /// Compares any two values.
    Compare(Relation),
    CompareStrings(Relation),
    OrderFloats,
    OrderSingles,
    /// For `int32` and `nativeint`.
    Order32,
    Order64,
    Hash,
    HashInt,
    HashString,
    FormatInt,
    /// [`Self::FormatInt`] for `%d`.
    DecimalInt,
    /// Rounds a float to a single, which the compiler does itself for a constant.
    SingleOfFloat,

    /// Gives a new string, as long as its argument says.
    MakeBytes,

    // Those that move values between blocks, which flow analysis follows.
    MakeArray,
    /// Makes an array literal flat if its first element is a float.
    FlattenArray,
    SubArray,
    AppendArrays,
    ConcatArrays,
    BlitArray,
    FillArray,
    /// Gives a new flat array, or the empty one.
    MakeFloats,
    /// Gives a new block of singles, as many as its first argument says.
    MakeSingles,
    /// Gives a new block, of a tag and a size.
    MakeBlock,
    Duplicate,
    /// May copy a block that has escaped.
    CopyEscaped,
    CompareAndSwap,
    /// Gives an object a new identity.
    SetIdentity,
    /// Gives a lazy value its result.
    Forward,
    /// Changes the tag of a lazy value.
    RetagLazy,
    /// Gives the placeholder of a recursive value its tag and its fields.
    FillPlaceholder,
    /// Does that for a lazy value.
    FillLazyPlaceholder,
    /// Takes the stack out of a continuation.
    TakeStack,
    /// The same, and gives it new handlers.
    TakeStackWithHandlers,

    // Those that change what the whole program may be assumed to do.
    /// Changes the tag or the size of any block.
    Reshape,
    /// Overwrites a word of a block, as OCaml 4.12's recursive modules do to closures.
    SetRawField,
    /// Lets the program tell when a block is made, or dies.
    ObserveLifetimes,
    /// Widens the margin, which is otherwise a constant of the program.
    WidenMargin,
    RegisterFinaliser,
    /// Makes the input channel of a descriptor. A program that does not use that of 0 needs no `stdin`.
    OpenInput,
    /// The program then needs backtraces that it can read.
    AskForBacktraces,
    /// Takes the place of the primitive of the same name in a program that asks for backtraces.
    ReadBacktraces,

    // Those that decide what a firmware holds.
    /// A firmware that has the primitive must have this part too.
    Needs(crate::Part),
    /// It raises no exception, unless a primitive without this role has been called first.
    RaiseNothing,
    /// Its first argument is C's format for an integer.
    TakeIntegerFormat,

    // The collector and finalisers.
    Collect,
    CollectFully,
    /// Is to follow a full collection.
    CountLive,
    StartFinaliser,
    EndFinaliser,
    HideFibers,
    RevealFibers,

    // The start and the end of a program.
    Exit,
    /// Prints an exception and exits.
    ReportUncaught,
    /// Tells whether the arena has had room ever since the last call.
    HadRoom,
    /// Stands for all that follows an uncaught exception, exit handlers included.
    EndAsUncaught,
    /// Registers a closure to be run once the application's module has been initialised.
    AfterApplication,

    // The monitor.
    StartMonitor,
    NoteCrash,
    DescribeException,
    PrintPositions,
    PrintNames,
    /// Shows a value to a host that checks the compiler's claims.
    Probe,
}
