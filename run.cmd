@echo off
rem Installs whatever is missing, then runs a command from the project's environment. It is ./run for Windows.
rem   .\run screenbot play dino
rem   .\run pytest
setlocal
if "%~1"=="" (
    echo Usage: .\run COMMAND..., as in .\run screenbot play dino 1>&2
    exit /b 2
)

rem The stamp says what was installed, and the time and size of the lists of dependencies.
pushd "%~dp0"
for %%f in (pyproject.toml) do set "screenbot_stamp=%%~tf %%~zf"
for %%f in (constraints.txt) do set "screenbot_stamp=%screenbot_stamp% %%~tf %%~zf"
set "screenbot_installed="
if exist .venv\installed set /p screenbot_installed=<.venv\installed
set "screenbot_extras=[dev]"
if "%screenbot_installed%"=="%screenbot_stamp% [dev]." goto run
if /i "%~1"=="screenbot" set "screenbot_extras="
if "%screenbot_installed%"=="%screenbot_stamp% %screenbot_extras%." goto run

set "screenbot_uv=%~dp0.uv\uv.exe"
if exist "%screenbot_uv%" goto install_project
set "screenbot_uv=uv"
call uv --version >nul 2>&1
if not errorlevel 1 goto install_project
echo Installing uv into "%~dp0.uv" 1>&2
set "screenbot_uv=%~dp0.uv\uv.exe"
set "UV_UNMANAGED_INSTALL=%~dp0.uv"
rem PowerShell 7 hands down a module path with which Windows PowerShell cannot load its own modules.
set "PSModulePath="
powershell -NoProfile -ExecutionPolicy Bypass -Command "irm https://astral.sh/uv/0.13.15/install.ps1 | iex" 1>&2
if exist "%screenbot_uv%" goto install_project
echo uv could not be fetched. Check the network, or install uv yourself, and try again. 1>&2
goto failed

:install_project
echo Installing Python packages into "%~dp0.venv" 1>&2
if not exist .venv\Scripts\python.exe "%screenbot_uv%" venv --quiet --clear --seed --python ">=3.11,<3.15" .venv
if not exist .venv\Scripts\python.exe goto failed
"%screenbot_uv%" pip install --quiet --python .venv --constraint constraints.txt --editable ".%screenbot_extras%"
if errorlevel 1 goto failed
rem Older Pythons read this file in the code page, which may lack letters of the folder's own path.
for %%f in (.venv\Lib\site-packages\*screenbot.pth) do set "screenbot_link=%%f"
del "%screenbot_link%"
>"%screenbot_link%" echo ..\..\..
>.venv\installed echo %screenbot_stamp% %screenbot_extras%.

:run
popd
set "PATH=%~dp0.venv\Scripts;%PATH%"
rem pytest sends its workers their path in UTF-8, which they would read in the code page.
if /i "%~1"=="pytest" set "PYTHONIOENCODING=utf-8"
%*
exit /b %errorlevel%

:failed
popd
exit /b 1
