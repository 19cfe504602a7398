//! The keys of Claude Code's settings for which a wrong value makes it ignore the whole file, and
//! the shape that each must have.
//!
//! The list comes from the real program. `claude doctor` names each invalid value in a file, and it
//! was given values of every type for each key. Keys whose file stayed in force all the same are
//! left out: for those, Claude Code drops only the wrong value.
//!
//! In the tables, keys that share a shape are separated by spaces, and `!` marks a required key.

use crate::agents::shape::Shape::{
    self, Any, Count, Either, Fields, Flag, List, Map, Number, OneOf, OrNull, Positive, Text,
    Unsigned, Within,
};

const TEXTS: Shape = List(&Text);
const TEXT_OR_TEXTS: Shape = Either(&TEXTS, &Text);
const OBJECT: Shape = Map(&Any);
const DISABLE: Shape = OneOf(&["disable"]);

/// The top-level keys that must be `true` or `false`.
const FLAG_KEYS: &str = "
    agentPushNotifEnabled allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp
    allowNestedModelAccessUnderForceLogin alwaysThinkingEnabled autoCompactEnabled
    autoDreamEnabled autoMemoryEnabled autoScrollEnabled axScreenReader bashEditDiffEnabled
    disableAllHooks disableReplyCheck emojiCompletionEnabled fastMode forceRemoteSettingsRefresh
    idleCompaction includeCoAuthoredBy includeGitInstructions inputNeededNotifEnabled
    precomputeCompactionEnabled prefersReducedMotion promptSuggestionEnabled respectGitignore
    respondToBashCommands showClearContextOnPlanAccept showMessageTimestamps showThinkingSummaries
    showTurnDuration spinnerTipsEnabled switchModelsOnFlag syntaxHighlightingDisabled
    terminalProgressBarEnabled terminalTitleFromRename todoFeatureEnabled
    totalTokensReminderAfterUserTurn verbose voiceEnabled wheelScrollAccelerationEnabled
    workflowKeywordTriggerEnabled wslInheritsWindowsSettings";

/// The top-level keys that must be `true`, `false` or `null`.
const NULLABLE_FLAG_KEYS: &str = "
    allowManagedHooksOnly allowManagedMcpServersOnly allowManagedPermissionRulesOnly
    autoContinueAtUsageLimit autoUploadSessions channelsEnabled disableAgentView disableArtifact
    disableBundledSkills disableClaudeAiConnectors disableCommandPluginSources
    disableDirectMcpSkills disableMcpEvents disableRemoteControl disableSideloadFlags
    disableSkillShellExecution disableWindowsBashCommandSplit disableWorkflows
    enableAllProjectMcpServers enableArtifact enableWorkflows enforceAvailableModels
    fastModePerSessionOptIn fileCheckpointingEnabled isolatePeerMachines remoteControlAtStartup
    skipAutoPermissionPrompt skipDangerousModePermissionPrompt skipWebFetchPreflight
    skipWorkflowUsageWarning syncClaudeAiPlugins syncClaudeAiSkills useAutoModeDuringPlan";

/// The top-level keys that must be a string.
const TEXT_KEYS: &str = "
    $schema advisorModel agent apiKeyHelper attributionProject autoMemoryDirectory awsAuthRefresh
    awsCredentialExport claudeMd customHeadersHelper downloadsMirrorUrl gcpAuthRefresh language
    minimumVersion model modelCatalogPublicKey modelCatalogUrl otelHeadersHelper outputStyle
    plansDirectory pluginTrustMessage prUrlTemplate processWrapper proxyAuthHelper
    requiredMaximumVersion requiredMinimumVersion timeFormat timeZone";

/// The top-level keys that must be a list of strings.
const TEXT_LIST_KEYS: &str = "
    allowedHttpHookUrls availableModels claudeMdExcludes companyAnnouncements fallbackModel
    httpHookAllowedEnvVars pluginSuggestionMarketplaces";

/// A whole settings file, apart from its `hooks`. A key that is listed twice must fit both shapes.
pub const SETTINGS: Shape = Fields(&[
    (FLAG_KEYS, Flag),
    (NULLABLE_FLAG_KEYS, OrNull(&Flag)),
    (TEXT_KEYS, Text),
    (TEXT_LIST_KEYS, TEXTS),
    (
        "allowedAdminConsoleOrgUUIDs disabledMcpjsonServers enabledMcpjsonServers
         forceLoginOrgUUID",
        TEXT_OR_TEXTS,
    ),
    (
        "cleanupPeriodDays skillListingMaxDescChars totalTokensReminderBudget",
        Count,
    ),
    ("desktopSessionCleanupPeriodDays", Unsigned),
    (
        "feedbackSurveyRate skillListingBudgetFraction",
        Within(0.0, 1.0),
    ),
    ("skillListingBudgetFraction", Positive),
    ("env remoteTools", OBJECT),
    (
        "allowedChannelPlugins",
        List(&Fields(&[("marketplace! plugin!", Text)])),
    ),
    (
        "allowedMarketplaces blockedMarketplaces strictKnownMarketplaces",
        OrNull(&List(&Fields(&[("source!", Text)]))),
    ),
    (
        "attribution",
        Either(&Fields(&[("commit pr", Text), ("sessionUrl", Flag)]), &Flag),
    ),
    (
        "autoMode",
        Fields(&[
            ("allow environment hard_deny soft_deny", TEXTS),
            ("classifyAllShell", Flag),
        ]),
    ),
    ("autoUpdatesChannel", OneOf(&["latest", "stable", "rc"])),
    ("daemonColdStart", OneOf(&["transient", "ask"])),
    ("defaultShell", OneOf(&["bash", "powershell"])),
    ("defaultView", OneOf(&["chat", "transcript"])),
    ("disableAutoMode", OrNull(&DISABLE)),
    (
        "disableDeepLinkRegistration",
        OrNull(&Either(&DISABLE, &Flag)),
    ),
    ("enabledPlugins", Map(&Either(&Flag, &TEXTS))),
    (
        "feedbackDrafts",
        OrNull(&OneOf(&["notify", "quiet", "off"])),
    ),
    (
        "fileSuggestion statusLine",
        Fields(&[("type!", OneOf(&["command"])), ("command!", Text)]),
    ),
    (
        "managedSourcesBehavior parentSettingsBehavior",
        OneOf(&["first-wins", "merge"]),
    ),
    ("modelOverrides", Map(&Text)),
    ("permissions", PERMISSIONS),
    ("pluginConfigs", Map(&OBJECT)),
    ("remote", Fields(&[("defaultEnvironmentId", Text)])),
    ("sandbox", SANDBOX),
    (
        "skillOverrides",
        Map(&OneOf(&["on", "name-only", "user-invocable-only", "off"])),
    ),
    (
        "spinnerVerbs",
        Fields(&[("mode!", OneOf(&["append", "replace"])), ("verbs!", TEXTS)]),
    ),
    ("sshConfigs", List(&Fields(&[("id! name! sshHost!", Text)]))),
    (
        "statusLine",
        Fields(&[("padding", Number), ("hideVimModeIndicator", Flag)]),
    ),
    (
        "totalTokensReminder",
        OneOf(&["off", "infinite", "fixed", "countdown", "padded-countdown"]),
    ),
    ("tui", OneOf(&["default", "fullscreen"])),
    (
        "voice",
        Fields(&[
            ("autoSubmit enabled", Flag),
            ("mode", OneOf(&["hold", "tap"])),
        ]),
    ),
    (
        "workflowSizeGuideline",
        OneOf(&["unrestricted", "small", "medium", "large"]),
    ),
    (
        "worktree",
        Fields(&[
            ("sparsePaths symlinkDirectories", TEXTS),
            ("baseRef", OneOf(&["fresh", "head"])),
        ]),
    ),
]);

/// The object under `permissions`. A malformed rule is dropped alone, so any list item fits.
const PERMISSIONS: Shape = Fields(&[
    ("allow deny ask", List(&Any)),
    ("additionalDirectories", TEXTS),
    (
        "blockReadsOutsideWorkingDirectories blockWritesOutsideWorkingDirectories
         denyInsteadOfPrompting webFetchAllowRulesSkipAsk",
        Flag,
    ),
    (
        "defaultMode",
        OneOf(&[
            "default",
            "manual",
            "acceptEdits",
            "plan",
            "auto",
            "dontAsk",
            "bypassPermissions",
        ]),
    ),
    ("disableAutoMode disableBypassPermissionsMode", DISABLE),
]);

/// The object under `sandbox`.
const SANDBOX: Shape = Fields(&[
    (
        "allowAppleEvents allowManagedExcludedCommandsOnly allowNestedUserNamespaces
         allowNewRepositories allowUnsandboxedCommands autoAllowBashIfSandboxed
         enableWeakerNestedSandbox enableWeakerNetworkIsolation enabled failIfUnavailable",
        Flag,
    ),
    ("credentials", OBJECT),
    ("excludedCommands", TEXTS),
    ("filesystem", FILESYSTEM),
    ("ignoreViolations", Map(&TEXTS)),
    ("network", NETWORK),
    ("ripgrep", Fields(&[("command!", Text)])),
]);

/// The object under `sandbox.filesystem`.
const FILESYSTEM: Shape = Fields(&[
    ("allowManagedReadPathsOnly disabled", Flag),
    ("allowRead allowWrite", TEXTS),
    ("denyRead denyWrite", TEXT_OR_TEXTS),
    (
        "deny",
        OrNull(&Either(&List(&Either(&Text, &OBJECT)), &Text)),
    ),
]);

/// The object under `sandbox.network`.
const NETWORK: Shape = Fields(&[
    (
        "allowAllUnixSockets allowLocalBinding allowManagedDomainsOnly strictAllowlist",
        Flag,
    ),
    (
        "allowMachLookup allowUnixSockets allowedDomains trustGitOverSsh",
        TEXTS,
    ),
    ("allowLocalPorts", List(&Number)),
    ("deniedDomains", TEXT_OR_TEXTS),
    ("httpProxyPort socksProxyPort", Number),
    ("tlsTerminate", OBJECT),
]);
