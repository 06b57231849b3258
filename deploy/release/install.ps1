# Installs evobook and evobook-engine for this user, on Windows 10 or later. The release workflow fills in its address.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'
    [string] $release = if ($env:EVOBOOK_RELEASE_URL) { $env:EVOBOOK_RELEASE_URL } else { '@RELEASE_URL@' }
    [string] $folder = if ($env:EVOBOOK_INSTALL_DIR) { $env:EVOBOOK_INSTALL_DIR } else { Join-Path $env:LOCALAPPDATA 'Programs\evobook' }
    [string] $processor = if ($env:PROCESSOR_ARCHITECTURE -eq 'ARM64') { 'aarch64' } else { 'x86_64' }
    [string] $name = "evobook-$processor-pc-windows-msvc.tar.gz"
    [string] $archive = Join-Path ([IO.Path]::GetTempPath()) $name
    try {
        Invoke-WebRequest -UseBasicParsing "$release/$name" -OutFile $archive
        Invoke-WebRequest -UseBasicParsing "$release/$name.sha256" -OutFile "$archive.sha256"
        if ((Get-FileHash -LiteralPath $archive).Hash -ne (Get-Content -LiteralPath "$archive.sha256").Split(' ')[0]) {
            throw "$name does not match its checksum, and nothing was installed. Try again."
        }
        New-Item -ItemType Directory -Force $folder | Out-Null
        tar -xzf $archive -C $folder
        if ($LASTEXITCODE) { throw "Cannot write to $folder. Stop any evobook that is running, and try again." }
    } finally {
        Remove-Item -ErrorAction Ignore -LiteralPath $archive, "$archive.sha256"
    }
    [string] $path = [Environment]::GetEnvironmentVariable('Path', 'User')
    if ($folder -notin $path.Split(';')) {
        [Environment]::SetEnvironmentVariable('Path', "$path;$folder".TrimStart(';'), 'User')
    }
    $env:Path += ";$folder"
    Write-Output "Installed evobook in $folder."
}
