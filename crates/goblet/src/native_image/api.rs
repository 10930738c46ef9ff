//! goblet's own classes for `org.graalvm.nativeimage` and the substitution annotations, which GraalVM's JDK has built
//! in.

use std::path::{Path, PathBuf};

use builder::BuildOptions;
use classpath::{Error, Jdk, OwnJar, OwnSources, Result};
use tempfile::TempDir;

/// The jar's name on a module path.
const MODULE: &str = "org.graalvm.nativeimage";
/// GraalVM has the words in a module of their own. An empty one hides that, and gives who requires it goblet's jar.
const WORD_MANIFEST: &str = "Manifest-Version: 1.0\nAutomatic-Module-Name: org.graalvm.word\n";

/// Puts the `jar` first on a path of the program, to hide GraalVM's own if that is there too. Returns the folder in
/// `scratch` that the paths then need.
pub(super) fn add(options: &mut BuildOptions, jar: PathBuf, scratch: &Path) -> Result<Option<TempDir>> {
    let module = if options.module_path.is_empty() { "ALL-UNNAMED" } else { MODULE };
    if options.entry_points.is_some() {
        options.vm_options.push(format!("--add-exports=java.base/jdk.internal.misc={module}"));
    }
    options.added_by_build.push(jar.clone());
    if options.module_path.is_empty() {
        options.class_path.insert(0, jar);
        return Ok(None);
    }
    let unwritable = |error: std::io::Error| {
        Error::new("cannot write a temporary file", error.to_string(), "set TMPDIR to a writable folder")
    };
    let folder = std::fs::create_dir_all(scratch).and_then(|()| TempDir::with_prefix_in("goblet-", scratch));
    let folder = folder.map_err(unwritable)?;
    let words = folder.path().join("goblet-word.jar");
    let manifest = ("META-INF/MANIFEST.MF".to_owned(), WORD_MANIFEST.as_bytes().to_vec());
    std::fs::write(&words, classpath::write_jar(vec![manifest])).map_err(unwritable)?;
    options.added_by_build.push(words.clone());
    options.module_path.splice(..0, [jar, words]);
    options.vm_options.push(format!("--add-modules={MODULE}"));
    Ok(Some(folder))
}

pub(crate) fn jar(jdk: &Jdk) -> Result<OwnJar> {
    API.compile(jdk)
}

const API: OwnSources = classpath::own_sources!(
    "nativeimage",
    [
        "META-INF/MANIFEST.MF",
        "com/oracle/svm/core/annotate/Alias.java",
        "com/oracle/svm/core/annotate/AnnotateOriginal.java",
        "com/oracle/svm/core/annotate/Delete.java",
        "com/oracle/svm/core/annotate/Inject.java",
        "com/oracle/svm/core/annotate/InjectAccessors.java",
        "com/oracle/svm/core/annotate/KeepOriginal.java",
        "com/oracle/svm/core/annotate/RecomputeFieldValue.java",
        "com/oracle/svm/core/annotate/Substitute.java",
        "com/oracle/svm/core/annotate/TargetClass.java",
        "com/oracle/svm/core/annotate/TargetElement.java",
        "com/oracle/svm/core/jdk/ServiceCatalogSupport.java",
        "goblet/nativeimage/Access.java",
        "goblet/nativeimage/AddedResources.java",
        "goblet/nativeimage/BuildError.java",
        "goblet/nativeimage/Host.java",
        "goblet/nativeimage/ImageHeap.java",
        "goblet/nativeimage/ModuleProviders.java",
        "goblet/nativeimage/Phase.java",
        "goblet/nativeimage/Reachability.java",
        "goblet/nativeimage/RecomputedFields.java",
        "goblet/nativeimage/Requests.java",
        "goblet/nativeimage/Singletons.java",
        "goblet/nativeimage/c/Handles.java",
        "goblet/nativeimage/c/Memory.java",
        "goblet/nativeimage/c/Natives.java",
        "goblet/nativeimage/c/NoMain.java",
        "goblet/nativeimage/c/Pin.java",
        "goblet/nativeimage/c/Symbols.java",
        "goblet/nativeimage/c/Vm.java",
        "goblet/nativeimage/c/Word.java",
        "goblet/nativeimage/lower/Accessors.java",
        "goblet/nativeimage/lower/Bodies.java",
        "goblet/nativeimage/lower/Calls.java",
        "goblet/nativeimage/lower/Constants.java",
        "goblet/nativeimage/lower/Contexts.java",
        "goblet/nativeimage/lower/Edits.java",
        "goblet/nativeimage/lower/EntryPoint.java",
        "goblet/nativeimage/lower/Headers.java",
        "goblet/nativeimage/lower/Layouts.java",
        "goblet/nativeimage/lower/Libraries.java",
        "goblet/nativeimage/lower/Lowering.java",
        "goblet/nativeimage/lower/Query.java",
        "goblet/nativeimage/lower/Values.java",
        "goblet/nativeimage/lower/Words.java",
        "goblet/nativeimage/substitute/Classes.java",
        "goblet/nativeimage/substitute/Jdk.java",
        "goblet/nativeimage/substitute/Lending.java",
        "goblet/nativeimage/substitute/Patch.java",
        "goblet/nativeimage/substitute/Ref.java",
        "goblet/nativeimage/substitute/Renaming.java",
        "goblet/nativeimage/substitute/Report.java",
        "goblet/nativeimage/substitute/Substituter.java",
        "goblet/nativeimage/substitute/Substitution.java",
        "goblet/nativeimage/substitute/Switch.java",
        "goblet/nativeimage/substitute/Triage.java",
        "goblet/nativeimage/substitute/Visibility.java",
        "org/graalvm/nativeimage/AnnotationAccess.java",
        "org/graalvm/nativeimage/CurrentIsolate.java",
        "org/graalvm/nativeimage/ImageInfo.java",
        "org/graalvm/nativeimage/ImageSingletons.java",
        "org/graalvm/nativeimage/Isolate.java",
        "org/graalvm/nativeimage/IsolateThread.java",
        "org/graalvm/nativeimage/Isolates.java",
        "org/graalvm/nativeimage/MissingReflectionRegistrationError.java",
        "org/graalvm/nativeimage/ObjectHandle.java",
        "org/graalvm/nativeimage/ObjectHandles.java",
        "org/graalvm/nativeimage/PinnedObject.java",
        "org/graalvm/nativeimage/Platform.java",
        "org/graalvm/nativeimage/Platforms.java",
        "org/graalvm/nativeimage/ProcessProperties.java",
        "org/graalvm/nativeimage/StackValue.java",
        "org/graalvm/nativeimage/UnmanagedMemory.java",
        "org/graalvm/nativeimage/VMRuntime.java",
        "org/graalvm/nativeimage/c/CContext.java",
        "org/graalvm/nativeimage/c/CHeader.java",
        "org/graalvm/nativeimage/c/constant/CConstant.java",
        "org/graalvm/nativeimage/c/constant/CEnum.java",
        "org/graalvm/nativeimage/c/constant/CEnumConstant.java",
        "org/graalvm/nativeimage/c/constant/CEnumLookup.java",
        "org/graalvm/nativeimage/c/constant/CEnumValue.java",
        "org/graalvm/nativeimage/c/function/CEntryPoint.java",
        "org/graalvm/nativeimage/c/function/CEntryPointLiteral.java",
        "org/graalvm/nativeimage/c/function/CFunction.java",
        "org/graalvm/nativeimage/c/function/CFunctionPointer.java",
        "org/graalvm/nativeimage/c/function/CLibrary.java",
        "org/graalvm/nativeimage/c/function/CodePointer.java",
        "org/graalvm/nativeimage/c/function/InvokeCFunctionPointer.java",
        "org/graalvm/nativeimage/c/function/RelocatedPointer.java",
        "org/graalvm/nativeimage/c/struct/AllowNarrowingCast.java",
        "org/graalvm/nativeimage/c/struct/AllowWideningCast.java",
        "org/graalvm/nativeimage/c/struct/CBitfield.java",
        "org/graalvm/nativeimage/c/struct/CField.java",
        "org/graalvm/nativeimage/c/struct/CFieldAddress.java",
        "org/graalvm/nativeimage/c/struct/CFieldOffset.java",
        "org/graalvm/nativeimage/c/struct/CPointerTo.java",
        "org/graalvm/nativeimage/c/struct/CStruct.java",
        "org/graalvm/nativeimage/c/struct/CTypedefOfInfo.java",
        "org/graalvm/nativeimage/c/struct/RawField.java",
        "org/graalvm/nativeimage/c/struct/RawFieldAddress.java",
        "org/graalvm/nativeimage/c/struct/RawFieldOffset.java",
        "org/graalvm/nativeimage/c/struct/RawPointerTo.java",
        "org/graalvm/nativeimage/c/struct/RawStructure.java",
        "org/graalvm/nativeimage/c/struct/SizeOf.java",
        "org/graalvm/nativeimage/c/struct/UniqueLocationIdentity.java",
        "org/graalvm/nativeimage/c/type/CCharPointer.java",
        "org/graalvm/nativeimage/c/type/CCharPointerPointer.java",
        "org/graalvm/nativeimage/c/type/CConst.java",
        "org/graalvm/nativeimage/c/type/CDoublePointer.java",
        "org/graalvm/nativeimage/c/type/CFloatPointer.java",
        "org/graalvm/nativeimage/c/type/CIntPointer.java",
        "org/graalvm/nativeimage/c/type/CIntPointerPointer.java",
        "org/graalvm/nativeimage/c/type/CLongPointer.java",
        "org/graalvm/nativeimage/c/type/CShortPointer.java",
        "org/graalvm/nativeimage/c/type/CTypeConversion.java",
        "org/graalvm/nativeimage/c/type/CTypedef.java",
        "org/graalvm/nativeimage/c/type/CUnsigned.java",
        "org/graalvm/nativeimage/c/type/VoidPointer.java",
        "org/graalvm/nativeimage/c/type/WordPointer.java",
        "org/graalvm/nativeimage/hosted/Feature.java",
        "org/graalvm/nativeimage/hosted/FieldValueTransformer.java",
        "org/graalvm/nativeimage/hosted/RuntimeClassInitialization.java",
        "org/graalvm/nativeimage/hosted/RuntimeForeignAccess.java",
        "org/graalvm/nativeimage/hosted/RuntimeJNIAccess.java",
        "org/graalvm/nativeimage/hosted/RuntimeProxyCreation.java",
        "org/graalvm/nativeimage/hosted/RuntimeReflection.java",
        "org/graalvm/nativeimage/hosted/RuntimeResourceAccess.java",
        "org/graalvm/nativeimage/hosted/RuntimeSerialization.java",
        "org/graalvm/nativeimage/hosted/RuntimeSystemProperties.java",
        "org/graalvm/word/ComparableWord.java",
        "org/graalvm/word/LocationIdentity.java",
        "org/graalvm/word/Pointer.java",
        "org/graalvm/word/PointerBase.java",
        "org/graalvm/word/SignedWord.java",
        "org/graalvm/word/UnsignedWord.java",
        "org/graalvm/word/WordBase.java",
        "org/graalvm/word/WordFactory.java",
    ]
);
