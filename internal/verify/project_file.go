package verify

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"crosscheck/internal/project"
	"crosscheck/internal/receipt"
	"crosscheck/internal/workspace"
)

func (p *Project) readProjectFile(trusted *project.Tree) (err error) {
	var data []byte
	name := project.FindFile(trusted, p.planner.Dir)
	if name != "" {
		if data, err = trusted.Read(name); err != nil {
			return BadInput(err)
		}
	}
	diskName, diskData, err := p.operatorsProjectFile()
	switch sameText := bytes.Equal(withLF(data), withLF(diskData)); {
	case p.verifier.Operator.UseProjectFile && err != nil:
		return invalid("--use-project-file: %w (`crosscheck init` writes one)", err)
	case p.verifier.Operator.UseProjectFile:
		name, data = diskName, diskData
	case err == nil && (diskName != name || !sameText):
		p.note("%s was ignored, since it is not as the trusted commit has it: commit it there, or pass --use-project-file", diskName)
	}
	for _, other := range trusted.Named(path.Base(project.FileName)) {
		if other != name && strings.HasSuffix(other, "/"+project.FileName) && project.Within(p.planner.Dir, other) && !project.IsForeign(path.Dir(other)) {
			p.note("%s was not used: it applies when its own folder is the one under test", other)
		}
	}
	if name == "" {
		return nil
	}
	if p.planner.File, err = project.ParseFile(name, data); err != nil && !p.verifier.Operator.UseProjectFile && diskName == name && !bytes.Equal(data, diskData) {
		err = fmt.Errorf("%w (that is the trusted commit's copy: commit a correction, or pass --use-project-file)", err)
	}
	if err != nil {
		return BadInput(err)
	}
	return nil
}

// operatorsProjectFile returns the copy that --use-project-file would take, and
// remembers it for the receipt.
func (p *Project) operatorsProjectFile() (name string, data []byte, err error) {
	if r := p.verifier.replay; r == nil {
		name, data, err = p.projectFileOnDisk()
	} else if files := r.files(receipt.ProjectFile); len(files) == 0 {
		return "", nil, fs.ErrNotExist
	} else {
		name = files[0].Path
		data, err = files[0].Read()
	}
	p.projectFileRead = inMemory(receipt.File{Path: name, Mode: 0o644}, data)
	return name, data, err
}

func (p *Project) projectFileOnDisk() (name string, data []byte, err error) {
	disk := workspace.Roots{Project: p.whole.Dir, Private: p.verifier.Roots.Private}
	for folder := range project.Upward(p.planner.Dir) {
		name = path.Join(folder, project.FileName)
		if data, err = disk.ReadFile(name, project.MaxFileBytes); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return name, data, err
}

func withLF(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
